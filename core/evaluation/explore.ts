import { AGGREGATORS, methodOf } from '../aggregator/aggregator.ts';
import { callsOf, probabilitiesOf } from '../aggregator/design.ts';
import { baselineCalls } from './baselines.ts';
import { type Calls, differencesOf, estimatesOf } from './estimate.ts';
import type { Baseline, Exploration, Method } from './evaluation.ts';
import { liveRecord } from './live.ts';
import { methodCalls } from './measure.ts';
import { countUp } from './metrics.ts';
import { aroundReleases } from './model-release.ts';
import { placeboOf } from './placebo.ts';
import { portfolioOf } from './portfolio.ts';
import { probabilityScores } from './probabilities.ts';
import type { JudgedRow } from './scored-row.ts';
import type { Settings } from './settings.ts';
import { compareTargets } from './targets.ts';
import type { Trial } from './trial.ts';
import { walkForward } from './walk-forward.ts';

/** All that goes beyond the verdict and the paper's tables. */
export function explore(rows: JudgedRow[], trial: Trial, settings: Settings): Exploration {
  const { fit, split } = trial;
  const chosen = fit && methodOf(fit.chosen);
  const [methods, baselines] = [methodCalls(split.test, fit), baselineCalls(trial)];
  const { results: targets, tradable } = compareTargets(rows, trial);
  const traded = tradable.split.test;
  return {
    baselines: estimatesOf(split.test, baselines),
    differences: chosen ? pairedWith(chosen, trial, { ...methods, ...baselines }) : [],
    probabilities: scoreProbabilities(trial),
    placebo: chosen && placeboOf(split.test, methods[chosen] ?? []),
    walk_forward: fit ? walkForward(trial) : [],
    targets,
    portfolio:
      tradable.fit && traded.length > 0
        ? portfolioOf(traded, callsOf(tradable.fit.chosen, traded), settings.cost_bps)
        : null,
    live: liveRecord(rows),
    model_release: aroundReleases(split.test, methods, settings.model_released, chosen),
  };
}

/** What an agent adds shows only against the aggregator that it was left out of, be that the chosen one or not. */
function pairedWith(
  chosen: Method,
  { split }: Trial,
  calls: Partial<Record<Method | Baseline, Calls>>,
): Exploration['differences'] {
  const pairs = (Object.keys(calls) as (Method | Baseline)[])
    .filter((against) => against !== chosen)
    .map((against) => ({
      method: against.startsWith('without_') ? 'probability_aggregator' : chosen,
      against,
    }));
  const differences = differencesOf(
    split.test,
    pairs.map(({ method, against }) => [calls[method] as Calls, calls[against] as Calls]),
  );
  return differences.map((difference, at) => ({ ...(pairs[at] as (typeof pairs)[number]), ...difference }));
}

function scoreProbabilities({ fit, split: { train, test } }: Trial): Exploration['probabilities'] {
  if (!fit || test.length === 0) return {};
  return Object.fromEntries(
    AGGREGATORS.map((method) => {
      const probabilities = probabilitiesOf(fit[method].aggregator, test);
      return [method, probabilityScores(test, probabilities, countUp(train) / train.length)];
    }),
  );
}
