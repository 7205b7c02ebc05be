import type { Evaluation } from '../evaluation/evaluation.ts';
import { memberOf } from '../panel/panel.ts';
import { agentsOf } from '../setup.ts';
import { methodName } from './names.ts';
import { count, counted, figure } from './numbers.ts';
import { printable } from './printable.ts';
import type { RunFacts } from './run-facts.ts';
import { modelStatement } from './window-statements.ts';

export const EXPLORATORY =
  'The verdict is the one test that was fixed beforehand. All other figures are exploratory: among so many, some will look good by luck.';

/** What a reader needs beside the verdict's headline. */
export function verdictDetails(evaluation: Evaluation): string[] {
  const { verdict, rows, subsample } = evaluation;
  const details = [
    subsample && subsampleStatement(subsample, rows.scored),
    verdict.detail,
    verdict.n > 0 && memoryStatement(evaluation),
    rows.scored > 0 &&
      `Rows without a return, for want of prices: ${count(rows.unlabelled)} of ${count(rows.scored)}.`,
    rows.overlapping !== undefined &&
      `Rows left out of the fit, since their window reaches into the next part: ${count(rows.overlapping)}.`,
  ];
  return details.filter((detail) => typeof detail === 'string');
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
  return [
    `Target: the ${target} return.`,
    `Agents: ${[...models].join(', ')}${setup.mask === undefined ? '' : ', with names, tickers and dates masked'}.`,
    ...(benchmark ? [`Benchmark: ${benchmark}.`] : []),
    ...(windows ? [modelStatement(windows)] : []),
    ...(dictionary ? [`Dictionary: ${dictionary}.`] : []),
  ].join(' ');
}

export function choiceStatement({ choice }: Evaluation): string | null {
  if (!choice) return null;
  const name =
    choice.method === 'aggregator' ? "paper's aggregator" : methodName(choice.method).toLowerCase();
  const {
    aggregator = null,
    probability_aggregator: odds = null,
    combined_aggregator: combined,
  } = choice.balanced_accuracy;
  const others =
    combined === undefined
      ? ` and the probability aggregator ${figure(odds)}; a tie goes to the paper's`
      : `, the probability aggregator ${figure(odds)} and the combined aggregator ${figure(combined)}; a tie goes to the earlier`;
  return `The ${name} makes the predictions. On ${counted(choice.n, 'development row')}, the paper's aggregator had a balanced accuracy of ${figure(aggregator)}${others}. In Tables 1 to 3, "Aggregator" is the paper's.`;
}

function memoryStatement({ verdict: { n, model_released, predating_model } }: Evaluation): string {
  if (predating_model === null)
    return "How many test rows predate the agents' model is unknown: give its date with --model-released.";
  const caution = predating_model > 0 ? ' It may have read what followed them.' : '';
  return `Test rows that predate the agents' model, released on ${model_released}: ${count(predating_model)} of ${count(n)}.${caution}`;
}
