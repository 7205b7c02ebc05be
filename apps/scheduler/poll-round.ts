import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../core/errors.ts';
import { hashOfValue } from '../../core/hash.ts';
import { previousTradingDay } from '../../core/market/calendar.ts';
import { returnDates } from '../../core/market/returns.ts';
import { printable } from '../../core/report/printable.ts';
import type { FilingRules } from '../../core/run.ts';
import type { FeedState } from '../../core/schedule.ts';
import { openOf } from '../../core/trading/rules.ts';
import { inTransaction, type Queries } from '../../db/database.ts';
import { findLatestRound, findRunOf, freeName, type Round, touchPollRound } from '../../db/live/rounds.ts';
import { storeSeen } from '../../db/live/sightings.ts';
import { type Run, updateRun } from '../../db/runs/runs.ts';
import { storeTexts } from '../../db/runs/texts.ts';
import type { ListedFiling } from '../../workers/clients/edgar/listing.ts';
import { addFilings } from '../operations/runs/edgar-rows.ts';
import type { Scheduler } from './open-scheduler.ts';
import { openRoundRun, planRun, type RunPlan } from './rounds.ts';

interface Finding {
  filings: ListedFiling[];
  rules: FilingRules;
  seenAt: Date;
  notices: string[];
}

function nextOpenDay(): string {
  const day = returnDates({ releasedAt: Date.now(), form: null, flags: [] }).tradable;
  if (day === null) throw new InputError("today is outside the trading calendar; check this host's clock.");
  return day;
}

/** A filing that was accepted before it can no longer be traded at its first open. */
export function lastOpen(): number {
  return openOf(previousTradingDay(nextOpenDay()) as string);
}

/**
 * The polls between two opens share one round, which is named for the second. No open falls within it, so a row is
 * late just if it would have been when the round began.
 */
async function currentRound(db: Queries): Promise<{ name: string; round: Round | undefined }> {
  const [name, last] = [`poll-${nextOpenDay()}`, await findLatestRound(db, 'poll')];
  return { name, round: last?.name.startsWith(name) ? last : undefined };
}

/** A round that is cancelled, or whose model is no longer the one in service, is followed by another. */
export async function addToRound(scheduler: Scheduler, finding: Finding): Promise<void> {
  const { db, broker } = scheduler.session.pipeline;
  const plan = await planRun(scheduler, finding.notices);
  const current = await currentRound(db);
  const own = current.round && (await findRunOf(db, current.round));
  const isOpen = current.round && (!own || takesMore(own, plan));
  const name = isOpen ? (current.round as Round).name : await freeName(db, current.name);
  const run = (isOpen && own) || (await openRoundRun(db, name, plan));
  const [filingRules = null] = await storeTexts(db, [JSON.stringify(finding.rules)]);
  const tasks = await inTransaction(db, async (tx) => {
    const added = await addFilings(tx, run, finding.filings);
    await updateRun(tx, run.id, { filingRules, imported: true });
    await storeSeen(tx, run, added.positions, finding.seenAt);
    await touchPollRound(tx, name, { notices: plan.notices.map(printable) });
    return added.tasks;
  });
  // Not waited for: the workers' sweep makes good a lost enqueue.
  broker.enqueue(tasks, () => 1).catch(() => {});
}

function takesMore(run: Run, { frozen, aggregator, pricing }: RunPlan): boolean {
  const wanted = [
    hashOfValue(frozen.setup),
    frozen.finbert && hashOfValue(frozen.finbert),
    aggregator,
    pricing,
  ];
  return (
    run.state !== 'cancelled' &&
    isDeepStrictEqual([run.setup, run.finbert, run.aggregator, run.pricing], wanted)
  );
}

/** Only a change is recorded, so quiet polls leave nothing behind, and an outage is signalled once. */
export async function setFeedState(
  { session }: Scheduler,
  feed: FeedState,
  feedCause: string | null,
): Promise<void> {
  const { db, log } = session.pipeline;
  const { name, round } = await currentRound(db);
  if ((round?.feed ?? 'read') === feed && (round?.feedCause ?? null) === feedCause) return;
  // An outage that has ended counts as a try, or the review would show nothing of it.
  const tries = (round?.tries ?? 1) + Number(round?.feed === 'failed' && feed !== 'failed');
  await touchPollRound(db, round?.name ?? (await freeName(db, name)), { feed, feedCause, tries });
  if (feedCause) log.error({ cause: feedCause }, 'the poll failed, and will be tried again');
  else log.info('the latest filings are read again');
}
