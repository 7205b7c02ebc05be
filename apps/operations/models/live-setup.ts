import type { Target } from '../../../core/market/target.ts';
import { listLiveWorkers, offersOf } from '../../../db/queue/workers.ts';
import { findPromoted, loadSourcesOf } from '../../../db/results/aggregators.ts';
import { type Session, withScope } from '../../runtime/connections.ts';
import { type FreezeOptions, type Frozen, freezeForWorkers } from './choose-models.ts';
import { readPrompts } from './freeze-setup.ts';

export interface LiveSetup {
  frozen: Frozen;
  aggregator: number | null;
  target: Target;
}

/** The promoted aggregator's set-up and target. With none, those of the settings or the workers, for a tradable vote. */
export async function chooseLiveSetup(session: Session, options: FreezeOptions): Promise<LiveSetup> {
  const { db, specs } = session.pipeline;
  const promoted = await findPromoted(db);
  const setup = promoted ? await specs.setup(db, promoted.setup) : await freezeBriefly(session, options);
  // An aggregator that reads a tone needs the very FinBERT of its fit, whether or not a worker serves it yet.
  const { finbert } = await loadSourcesOf(db, promoted?.id ?? null);
  const tone = finbert
    ? { finbert: await specs.finbert(db, finbert), whyNoFinbert: null }
    : await servedFinbert(session, options);
  return {
    frozen: { setup, ...tone },
    aggregator: promoted?.id ?? null,
    target: promoted?.target ?? 'tradable',
  };
}

/** A scheduler freezes a set-up for every round, so what that opens is closed at once. */
async function freezeBriefly(session: Session, options: FreezeOptions): Promise<Frozen['setup']> {
  const prompts = await readPrompts(options);
  const freeze = (scope: Session): Promise<Frozen> =>
    freezeForWorkers(scope, { ...options, finbert: false }, prompts);
  return (await withScope(session, freeze)).setup;
}

/** Where no signal needs the baseline, it is whichever a worker serves, and never a reason to fail. */
async function servedFinbert({ pipeline }: Session, options: FreezeOptions): Promise<Omit<Frozen, 'setup'>> {
  if (!options.finbert) return { finbert: null, whyNoFinbert: 'it was turned off with --no-finbert.' };
  const served = offersOf(await listLiveWorkers(pipeline.db), 'finbert').map(({ spec }) => spec);
  const finbert = served.find(({ name }) => name === options.finbertModel) ?? served[0] ?? null;
  return { finbert, whyNoFinbert: finbert ? null : 'no worker served it when the round began.' };
}
