import type { Target } from '../../../core/market/target.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import { findPromoted } from '../../../db/results/aggregators.ts';
import type { Session } from '../../runtime/connections.ts';
import { withScope } from '../../runtime/scope.ts';
import { type FreezeFlags, type Frozen, freezeForWorkers } from './choose-models.ts';
import { readPrompts } from './freeze-setup.ts';

export interface LiveSetup {
  frozen: Frozen;
  aggregator: number | null;
  target: Target;
}

/** The promoted aggregator's set-up and target. With none, those of the flags or the workers, for a tradable vote. */
export async function chooseLiveSetup(session: Session, flags: FreezeFlags): Promise<LiveSetup> {
  const { db, specs } = session.pipeline;
  const promoted = await findPromoted(db);
  const setup = promoted ? await specs.setup(db, promoted.setup) : await freezeBriefly(session, flags);
  return {
    frozen: { setup, ...(await servedFinbert(session, flags)) },
    aggregator: promoted?.id ?? null,
    target: promoted?.target ?? 'tradable',
  };
}

/** A scheduler freezes a set-up for every round, so what that opens is closed at once. */
async function freezeBriefly(session: Session, flags: FreezeFlags): Promise<Frozen['setup']> {
  const prompts = await readPrompts(flags);
  const freeze = (scope: Session): Promise<Frozen> =>
    freezeForWorkers(scope, { ...flags, finbert: false }, prompts);
  return (await withScope(session, freeze)).setup;
}

/** No signal needs the baseline, so it is whichever a worker serves, and never a reason to fail. */
async function servedFinbert({ pipeline }: Session, flags: FreezeFlags): Promise<Omit<Frozen, 'setup'>> {
  if (!flags.finbert) return { finbert: null, whyNoFinbert: 'it was turned off with --no-finbert.' };
  const workers = await listLiveWorkers(pipeline.db);
  const served = workers.flatMap(({ stage, offer }) => (stage === 'finbert' && offer?.spec) || []);
  const finbert = served.find(({ name }) => name === flags.finbertModel) ?? served[0] ?? null;
  return { finbert, whyNoFinbert: finbert ? null : 'no worker served it when the round began.' };
}
