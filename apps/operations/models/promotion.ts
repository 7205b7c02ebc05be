import { InputError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { isDayTarget } from '../../../core/market/target.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { accuracyRange, counted, figure } from '../../../core/report/numbers.ts';
import { agentsOf, type ModelSpec } from '../../../core/setup.ts';
import { type Database, inTransaction, type Queries } from '../../../db/database.ts';
import { listLiveWorkers, offersOf } from '../../../db/queue/workers.ts';
import {
  findAggregator,
  findPromoted,
  lockAggregators,
  promoteAggregator,
  rollBackPromotion,
  type StoredAggregator,
  sourcesOf,
} from '../../../db/results/aggregators.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { roleOf } from '../../worker/agent-models.ts';
import { conclusionOf } from './aggregators.ts';

export interface PromotionConditions {
  /** Change nothing unless this version is in service now. 0 is the confidence vote. */
  ifInService?: number | undefined;
  /** Refuse a promotion that has warnings. */
  strict?: boolean | undefined;
}

/** What serves live runs after a change, and what is amiss with it. Null is the confidence vote. */
export interface Serving {
  aggregator: StoredAggregator | null;
  warnings: string[];
}

/** A condition did not hold, and nothing was changed. */
export class UnmetCondition extends InputError {}

/** Whoever accepts the warnings asks again without `strict`, and with `inService` as the condition. */
export class Unconfirmed extends UnmetCondition {
  constructor(
    version: number,
    readonly warnings: string[],
    readonly inService: number,
  ) {
    super(`version ${version} was not promoted. ${warnings.join(' ')}`);
  }
}

export function serviceName(version: number | null | undefined): string {
  return version ? `version ${version}` : 'the confidence vote';
}

/** The pages, the API and the commands all promote by this. Promoting what is in service changes nothing. */
export function promote(
  db: Database,
  version: number,
  { ifInService, strict }: PromotionConditions = {},
): Promise<Serving> {
  return inTransaction(db, async (tx) => {
    await lockAggregators(tx);
    const aggregator = await findAggregator(tx, version);
    if (!isDayTarget(aggregator.target))
      throw new InputError(
        `aggregator ${version} predicts ${aggregator.target}, a window for research, and live signals are for one day's return; train one with --target tradable.`,
      );
    const warnings = await warningsOf(tx, aggregator);
    const inService = (await findPromoted(tx))?.id ?? 0;
    if (inService !== version) {
      checkInService(inService, ifInService);
      if (strict && warnings.length > 0) throw new Unconfirmed(version, warnings, inService);
      await promoteAggregator(tx, version);
    }
    return { aggregator, warnings };
  });
}

/** It is the way out of a bad promotion, so warnings never hold it up. */
export function rollBack(db: Database, { ifInService }: PromotionConditions = {}): Promise<Serving> {
  return inTransaction(db, async (tx) => {
    await lockAggregators(tx);
    checkInService((await findPromoted(tx))?.id ?? 0, ifInService);
    const aggregator = (await rollBackPromotion(tx)) ?? null;
    return { aggregator, warnings: aggregator ? await warningsOf(tx, aggregator) : [] };
  });
}

function checkInService(actual: number, expected: number | undefined): void {
  if (expected === undefined || expected === actual) return;
  throw new UnmetCondition(
    `nothing was changed, since ${serviceName(actual)} is in service now, and not ${serviceName(expected)}; look at the versions again.`,
  );
}

async function warningsOf(db: Queries, aggregator: StoredAggregator): Promise<string[]> {
  const { target } = aggregator;
  const { features } = sourcesOf(aggregator);
  return [
    target !== 'tradable' &&
      `It predicts the ${target} return, which begins before anyone can act; train one for the tradable return.`,
    doubtAbout(aggregator),
    await whyUnserved(db, aggregator),
    features.length > 0 &&
      `It needs the columns ${features.join(', ')}, so it can score a watched folder or the API's rows, and nothing from EDGAR.`,
  ].filter((warning) => typeof warning === 'string');
}

function doubtAbout({ record }: StoredAggregator): string | null {
  const [conclusion, rows] = [conclusionOf(record), counted(record.testRows ?? 0, 'test row')];
  if (conclusion === 'above_chance') return null;
  if (conclusion === null) return 'It was stored without its verdict; train it again to see that.';
  if (conclusion === 'inconclusive') return `It has no verdict: its ${rows} cannot tell it from guessing.`;
  const claim = conclusion === 'below_chance' ? 'worse than' : 'not distinguishable from';
  return `It is ${claim} chance on ${rows}: ${figure(record.testBalancedAccuracy)} (${accuracyRange(record.testInterval ?? null)}).`;
}

/** A worker takes only the work of the very model that it serves, down to its revision and precision. */
async function whyUnserved(db: Queries, aggregator: StoredAggregator): Promise<string | null> {
  const [specs, workers] = [new Specs(), await listLiveWorkers(db)];
  const [setup, { finbert }] = [await specs.setup(db, aggregator.setup), sourcesOf(aggregator)];
  const needed = agentsOf(setup).map((agent): [string, ModelSpec] => [
    roleOf(agent),
    memberOf(setup.agents, agent).model,
  ]);
  if (finbert) needed.push(['finbert', await specs.finbert(db, finbert)]);
  const lacking = needed.filter(
    ([role, model]) => !offersOf(workers, role).some(({ spec }) => hashOfValue(spec) === hashOfValue(model)),
  );
  if (lacking.length === 0) return null;
  const models = [...new Set(lacking.map(([, { name }]) => name))].join(' or ');
  return `No worker that is running serves ${models} as it was fitted, and live rows will wait until one does.`;
}
