import { AGGREGATORS } from '../aggregator/aggregator.ts';
import { compact, entriesOf } from '../collections.ts';
import type { Finding, MethodEstimate } from '../evaluation/estimate.ts';
import type { Evaluation } from '../evaluation/evaluation.ts';
import { TARGET_FORMS } from '../evaluation/targets.ts';
import type { Baseline, Method } from '../evaluation/trial.ts';
import { methodName } from './names.ts';
import { accuracyRange, count, counted, figure, range, signedFigure } from './numbers.ts';
import { portfolioBlock } from './portfolio-table.ts';
import type { Finbert } from './run-facts.ts';
import {
  fewerRowsNotes,
  findingCells,
  isMeasured,
  type ReportBlock,
  reasonNotes,
  type Table,
  withoutBlanks,
} from './tables.ts';

const SIMPLER_METHODS = ['majority_vote', 'confidence_vote', 'finbert', 'dictionary'];

export function uncertaintyBlocks(evaluation: Evaluation, finbert?: Finbert): ReportBlock[] {
  if (!isMeasured(evaluation)) return [];
  return [
    intervalTable(evaluation, finbert),
    differenceTable(evaluation, finbert),
    probabilityTable(evaluation),
    placeboStatement(evaluation),
    walkForwardTable(evaluation),
    releaseTable(evaluation, finbert),
  ].map(withoutBlanks);
}

/** All that follows the paper's tables, in the report's order. */
export function exploratoryBlocks(evaluation: Evaluation, finbert?: Finbert): ReportBlock[] {
  return [
    ...uncertaintyBlocks(evaluation, finbert),
    targetTable(evaluation),
    portfolioBlock(evaluation),
    liveTable(evaluation),
  ].map(withoutBlanks);
}

/** A row of a table of findings: its name, and any cells that come before its figures. */
type NamedFinding = Finding & { name: string; cells?: string[] };

/** Groups of rows, each with its count, its balanced accuracy and interval, or the reason for having none. */
function findingsTable(title: string, head: string[], findings: NamedFinding[], notes: string[]): Table {
  return {
    title,
    head: [...head, 'Balanced accuracy', '95% interval'],
    rows: findings.map((each) => [each.name, ...(each.cells ?? []), ...findingCells(each)]),
    notes: [...notes, ...reasonNotes(findings)],
  };
}

function allEstimates({ methods, baselines }: Evaluation): [Method | Baseline, MethodEstimate][] {
  return [...entriesOf(methods), ...entriesOf(baselines)];
}

function estimateCells(
  estimates: [Method | Baseline, MethodEstimate][],
  { choice }: Evaluation,
  finbert?: Finbert,
): Pick<Table, 'head' | 'rows'> {
  return {
    head: ['Method', 'Balanced accuracy', '95% interval'],
    rows: estimates.map(([method, { balanced_accuracy, interval }]) => [
      methodName(method, finbert) + (method === choice?.method ? ' (chosen)' : ''),
      figure(balanced_accuracy),
      accuracyRange(interval),
    ]),
  };
}

function intervalTable(evaluation: Evaluation, finbert?: Finbert): Table {
  const { split, reasons, choice } = evaluation;
  const notes = [
    reasons.no_interval,
    choice &&
      'A trained agent, or a panel without one, is the probability aggregator fitted on those agents alone.',
    reasons.no_dictionary && `The dictionary is left out. ${reasons.no_dictionary}`,
    evaluation.baselines.dictionary_threshold &&
      'The trained dictionary is the same fit on the tone alone. The other says up when the tone is above 0.',
    ...fewerRowsNotes(allEstimates(evaluation)),
  ];
  return {
    title: `Every method and baseline on ${counted(split.test, 'test row')}`,
    ...estimateCells(allEstimates(evaluation), evaluation, finbert),
    notes: compact(notes),
  };
}

function differenceTable(
  { differences, choice, split, reasons }: Evaluation,
  finbert?: Finbert,
): Table | null {
  if (!choice || differences.length === 0 || reasons.no_balanced_accuracy) return null;
  // Table 1 has the lead of the paper's aggregator over each baseline.
  const leads = differences.filter(({ method }) => method === choice.method || method !== 'aggregator');
  return {
    title: `The ${methodName(choice.method).toLowerCase()}'s lead over each, on ${counted(split.test, 'test row')}`,
    head: ['Against', 'Difference', '95% interval'],
    rows: leads.map(({ method, against, difference, interval }) => [
      methodName(against, finbert) + (method === choice.method ? '' : ' *'),
      signedFigure(difference),
      range(interval, signedFigure),
    ]),
    notes: compact([
      reasons.no_interval ??
        'The intervals are paired. One that holds 0 does not show a difference in balanced accuracy.',
      choice.method !== 'probability_aggregator' &&
        "* The probability aggregator's lead, which is what the agent adds.",
      leads.some(({ n }) => n < split.test) &&
        'A lead over an agent is measured on the rows where it has a view.',
    ]),
  };
}

function probabilityTable({ probabilities, split, reasons }: Evaluation): Table | null {
  const scored = AGGREGATORS.flatMap((method) => {
    const scores = probabilities[method];
    return scores ? { method, ...scores } : [];
  });
  if (!scored[0]) return null;
  return {
    title: `The probabilities, on ${counted(split.test, 'test row')}`,
    head: ['Method', 'AUC', '95% interval', 'Brier score', '95% interval'],
    rows: scored.map(({ method, auc, auc_interval, brier, brier_interval }) => [
      methodName(method),
      figure(auc),
      accuracyRange(auc_interval),
      figure(brier),
      range(brier_interval),
    ]),
    notes: [
      `Guessing has an AUC of 0.500. A lower Brier score is better: always giving the training rows' share of rises scores ${figure(scored[0].base_rate_brier)}.`,
      ...(reasons.no_interval ? [reasons.no_interval] : []),
    ],
  };
}

function placeboStatement({ placebo }: Evaluation): string | null {
  // No shuffle moves the score of one call for every row.
  if (!placebo || placebo.range[0] === placebo.range[1]) return null;
  const { n, shuffles, mean, as_good } = placebo;
  return `Placebo: with the outcomes of the ${counted(n, 'test row')} shuffled ${count(shuffles)} times, the chosen aggregator's balanced accuracy averages ${figure(mean)} (95% of shuffles: ${range(placebo.range)}). Shuffles that did as well as the true outcomes: ${count(as_good)}.`;
}

function walkForwardTable({ walk_forward: periods }: Evaluation): Table | null {
  if (periods.length === 0) return null;
  const untrained = periods.filter(({ method }) => method === null);
  const leftOut =
    untrained.length > 0 &&
    `Left out for want of an aggregator: ${counted(untrained.length, 'period')}. For the last of them: ${untrained.at(-1)?.reason}`;
  return findingsTable(
    'Walking forward: each period, with an aggregator from earlier rows only',
    ['Period from', 'Earlier rows', 'Rows'],
    periods
      .filter(({ method }) => method !== null)
      .map((period) => ({ ...period, name: period.from, cells: [count(period.earlier_rows)] })),
    compact([leftOut]),
  );
}

function releaseTable({ model_release: results }: Evaluation, finbert?: Finbert): Table | null {
  if (results.length === 0) return null;
  const sides = results.flatMap((result) =>
    (['before', 'after'] as const).map((side) => ({
      ...result[side],
      name: `${methodName(result.method, finbert)}, ${side === 'before' ? 'up to' : side} ${result.released}`,
    })),
  );
  const emptySides = [
    results.every(({ before }) => before.n === 0) &&
      "Every test row's return came after each release date that is known.",
    results.every(({ after }) => after.n === 0) &&
      "No test row's return came after the model was released, so memory cannot be told from skill.",
  ];
  return findingsTable(
    "Before and after the model's release",
    ['Method', 'Test rows'],
    sides.filter(({ n }) => n > 0),
    compact(emptySides),
  );
}

export function targetTable({ targets }: Evaluation): Table | null {
  if (TARGET_FORMS.every((form) => targets[form].labelled === 0)) return null;
  return findingsTable(
    'Each target, with a split and an aggregator of its own',
    ['Target', 'Test rows'],
    TARGET_FORMS.map((form) => ({ ...targets[form], name: form.replace('_', ', ') })),
    ["Only the tradable return begins when one can act. An abnormal return is less the benchmark's."],
  );
}

export function liveTable({ live }: Evaluation): Table | null {
  if (live.length === 0) return null;
  return findingsTable(
    'Live predictions against what then happened',
    ['Target', 'Predictions', 'Settled'],
    live.map((result) => ({ ...result, name: result.target, cells: [count(result.predictions)] })),
    [
      'Each was stored before its return began, by whatever was in service then. Settled ones have a return by now.',
    ],
  );
}

/** The one table that stands beside the verdict: the chosen aggregator, and the simpler methods that it should beat. */
export function leadTable(evaluation: Evaluation, finbert?: Finbert): ReportBlock {
  if (!isMeasured(evaluation)) return null;
  const estimates = [evaluation.choice?.method, ...SIMPLER_METHODS].flatMap((wanted) =>
    allEstimates(evaluation).filter(([method]) => method === wanted),
  );
  return withoutBlanks({
    title: `The main methods on ${counted(evaluation.split.test, 'test row')}`,
    ...estimateCells(estimates, evaluation, finbert),
    notes: [
      'Balanced accuracy averages the shares of rises and of falls that were called right. Test rows are the latest ones, which training never saw.',
    ],
  });
}
