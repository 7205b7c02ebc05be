import { type Aggregator, methodOf } from '../aggregator/aggregator.ts';
import { callsOf, probabilitiesOf } from '../aggregator/design.ts';
import { trainCombinedAggregator, trainProbabilityAggregator } from '../aggregator/train.ts';
import { entriesOf, recordOf } from '../collections.ts';
import type { Agent } from '../judgment/judgment.ts';
import { isBaselineAgent } from '../panel/agent-names.ts';
import { backtestOf, type SettledPosition } from './backtest.ts';
import {
  type Calls,
  type Difference,
  differencesOf,
  estimatesOf,
  placeboOf,
  whereCalled,
} from './estimate.ts';
import type { Exploration } from './evaluation.ts';
import { countUp } from './metrics.ts';
import { aroundReleases } from './model-release.ts';
import { probabilityScores } from './probabilities.ts';
import { agentsOfRows, type JudgedRow } from './scored-row.ts';
import type { Settings } from './settings.ts';
import { whyNoDictionary } from './shortfalls.ts';
import { SPLIT_PARTS, type Split } from './split.ts';
import { liveRecord, TARGET_FORMS, targetResult, trialFor } from './targets.ts';
import { type Baseline, type Method, methodCalls, type Trial, walkForward } from './trial.ts';

/** All that goes beyond the verdict and the paper's tables. */
export function explore(
  rows: JudgedRow[],
  trial: Trial,
  settings: Settings,
): Exploration & { positions: SettledPosition[] } {
  const { fit, split } = trial;
  const chosen = fit && methodOf(fit.chosen);
  const methods = methodCalls(split.test, fit);
  const baselines = baselineCalls(trial, methods, settings);
  const tradable = trialFor('tradable', rows, trial);
  return {
    baselines: estimatesOf(split.test, baselines),
    differences: chosen ? pairedWith(chosen, trial, { ...methods, ...baselines }) : [],
    probabilities: scoreProbabilities(trial),
    placebo: chosen && placeboOf(split.test, methods[chosen] ?? []),
    walk_forward: fit ? walkForward(trial) : [],
    targets: recordOf(TARGET_FORMS, (form) =>
      targetResult(form, form === 'tradable' ? tradable : trialFor(form, rows, trial)),
    ),
    ...backtestOf(rows, tradable, settings),
    live: liveRecord(rows),
    model_release: aroundReleases(split.test, methods, settings.model_released, fit?.chosen ?? null),
  };
}

/**
 * What an agent adds shows only against the aggregator that it was left out of, be that the chosen one or not.
 * A baseline also meets the paper's aggregator, which stands beside it in Table 1.
 */
function pairedWith(
  chosen: Method,
  { split }: Trial,
  calls: Partial<Record<Method | Baseline, Calls>>,
): Exploration['differences'] {
  const pairs = entriesOf(calls).flatMap(([against, theirs]) => {
    const method = against.startsWith('without_') ? 'probability_aggregator' : chosen;
    if (against === chosen) return [];
    const leaders = new Set(isBaselineAgent(against) ? ['aggregator', method] : [method]);
    return [...leaders].map((leader) => ({
      method: leader,
      against,
      calls: [calls[leader], theirs] as [Calls, Calls],
    }));
  });
  const differences = differencesOf(
    split.test,
    pairs.map((pair) => pair.calls),
  );
  return pairs.map(({ method, against }, at) => ({ method, against, ...(differences[at] as Difference) }));
}

function scoreProbabilities({ fit, split: { train, test } }: Trial): Exploration['probabilities'] {
  if (!fit || test.length === 0) return {};
  return recordOf(fit.candidates.map(methodOf), (_, at) => {
    const probabilities = probabilitiesOf(fit.candidates[at] as Aggregator, test);
    return probabilityScores(test, probabilities, countUp(train) / train.length);
  });
}

/** The baselines that the paper lacks, on the test rows. The fitted ones are the probability aggregator on fewer agents. */
function baselineCalls(
  { split, fit }: Trial,
  methods: Partial<Record<Method, Calls>>,
  settings: Settings,
): Partial<Record<Baseline, Calls>> {
  const { test } = split;
  if (test.length === 0) return {};
  const calls: Partial<Record<Baseline, Calls>> = { always_up: test.map(() => true) };
  if (!whyNoDictionary(test)) calls.dictionary = test.map((row) => (row.dictionaryTone ?? 0) > 0);
  if (!fit) return calls;
  const trained = calls.dictionary && settings.dictionary_threshold && trainedDictionaryCalls(split);
  if (trained) calls.dictionary_threshold = trained;
  const fittedOn = (agents: Agent[]): Calls =>
    callsOf(trainProbabilityAggregator(split, agents).aggregator, test);
  const panel = agentsOfRows(test);
  for (const agent of panel)
    calls[`${agent}_threshold`] = whereCalled(fittedOn([agent]), methods[agent] as Calls);
  if (panel.length === 1) return calls;
  for (const agent of panel) calls[`without_${agent}`] = fittedOn(panel.filter((other) => other !== agent));
  return calls;
}

/** The tone alone, fitted as an agent alone is. Null if it does not vary in the training rows. */
function trainedDictionaryCalls(split: Split): Calls | null {
  const toned = recordOf(SPLIT_PARTS, (part) =>
    split[part].map(({ up, judgments, dictionaryTone = null }) => ({
      up,
      judgments,
      extras: { dictionaryTone },
    })),
  );
  const training = trainCombinedAggregator(toned, []);
  return training && callsOf(training.aggregator, toned.test);
}
