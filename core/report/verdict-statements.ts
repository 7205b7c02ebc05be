import type { AggregatorMethod } from '../aggregator/aggregator.ts';
import { compact, entriesOf } from '../collections.ts';
import type { Evaluation } from '../evaluation/evaluation.ts';
import { memberOf } from '../panel/panel.ts';
import { agentsOf } from '../setup.ts';
import { methodName } from './names.ts';
import { count, counted } from './numbers.ts';
import { printable } from './printable.ts';
import type { RunFacts } from './run-facts.ts';
import { modelStatement } from './window-statements.ts';

export const EXPLORATORY =
  'Only the verdict was planned beforehand. The other figures are exploratory: some will look good by luck.';

/** What a reader needs beside the verdict's headline. */
export function verdictDetails(evaluation: Evaluation): string[] {
  const { verdict, rows, subsample } = evaluation;
  return compact([
    subsample && subsampleStatement(subsample, rows.scored),
    verdict.detail,
    verdict.n > 0 && memoryStatement(evaluation),
    rows.scored > 0 && `Rows without a return: ${count(rows.unlabelled)} of ${count(rows.scored)}.`,
    rows.overlapping !== undefined &&
      `Rows left out of the fit, since their window reaches into the next part: ${count(rows.overlapping)}.`,
  ]);
}

export function subsampleStatement(
  { where, of }: NonNullable<Evaluation['subsample']>,
  rows: number,
): string {
  return `Subsample: the ${count(rows)} of ${counted(of, 'scored row')} where ${printable(where.join(' and '))}.`;
}

/** For tables that stand without the report's Set-up. */
export function setupStatement({ setup, target, benchmark, dictionary, windows }: RunFacts): string {
  const models = new Set(agentsOf(setup).map((agent) => memberOf(setup.agents, agent).model.name));
  return compact([
    `Target: the ${target} return.`,
    `Agents: ${[...models].join(', ')}${setup.mask === undefined ? '' : ', with names, tickers and dates masked'}.`,
    benchmark && `Benchmark: ${benchmark}.`,
    windows && modelStatement(windows),
    dictionary && `Dictionary: ${dictionary}.`,
  ]).join(' ');
}

export function choiceStatement({ choice }: Pick<Evaluation, 'choice'>): string | null {
  if (!choice) return null;
  const nameOf = (method: AggregatorMethod): string =>
    method === 'aggregator' ? "paper's aggregator" : methodName(method).toLowerCase();
  const scores = entriesOf(choice.balanced_accuracy);
  const best = Math.max(...scores.map(([, score]) => score));
  const beaten = scores.map(([, score]) => score).filter((score) => score < best);
  // Enough decimals to show why the winner won.
  const decimals = [3, 4, 5, 6].find((n) => beaten.every((score) => score.toFixed(n) !== best.toFixed(n)));
  const listed = scores.map(([method, score]) => `${score.toFixed(decimals ?? 3)} for the ${nameOf(method)}`);
  const ties = scores.length - beaten.length > 1 ? ' A tie goes to the one named first.' : '';
  const hair = decimals === undefined ? ' It won by less than 0.000001.' : '';
  return `The ${nameOf(choice.method)} makes the predictions. Balanced accuracy on ${counted(choice.n, 'development row')} was ${listed.join(', ')}.${ties}${hair} In Tables 1 to 3, "Aggregator" is the paper's.`;
}

function memoryStatement({ verdict: { n, model_released, predating_model } }: Evaluation): string {
  if (predating_model === null)
    return 'The model may remember what followed these rows: give its date with --model-released to check.';
  const caution = predating_model > 0 ? ' It may have read what followed them.' : '';
  return `Test rows that predate the agents' model, released on ${model_released}: ${count(predating_model)} of ${count(n)}.${caution}`;
}

export function afterTheRun(choices: string): string {
  return `Chosen after the run: ${choices}. If the results played a part in that, the verdict is exploratory too.`;
}
