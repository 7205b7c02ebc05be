import { setMaxListeners } from 'node:events';
import { access, constants, mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Pricing } from '../../core/run.ts';
import type { Timetable } from '../../core/schedule.ts';
import { readUniverse } from '../../workers/clients/edgar/universe-file.ts';
import { namesFirms } from '../cli/filing-flags.ts';
import type { SchedulerFlags } from '../cli/scheduler.ts';
import { readPrompts } from '../operations/models/freeze-setup.ts';
import { pricingOf, YAHOO_TERMS } from '../operations/runs/pricing.ts';
import type { Session } from '../runtime/connections.ts';
import { edgarFeed } from './feeds/edgar-feed.ts';
import type { Feed } from './feeds/feed.ts';
import { folderFeed } from './feeds/folder-feed.ts';
import { type Webhook, webhookOf } from './webhook.ts';

/** A scheduler's settings, checked, and what it works with. */
export interface Desk {
  session: Session;
  flags: SchedulerFlags;
  timetable: Timetable;
  feed: Feed;
  pricing: Pricing | null;
  webhook: Webhook | null;
  /** Fires the session's signal. */
  stop(): void;
}

/** Refuses now what would otherwise fail in the night. It makes no request. */
export async function openDesk(outer: Session, flags: SchedulerFlags): Promise<Desk> {
  // A signal of its own, since a session also ends without one, when another part fails to start.
  const stopping = new AbortController();
  const signal = AbortSignal.any([outer.lifetime.signal, stopping.signal]);
  setMaxListeners(0, signal);
  const session = { ...outer, lifetime: { ...outer.lifetime, signal } };
  const { log } = session.pipeline;
  const { watchFolder, signals, universe, allFilers } = flags;
  if (!watchFolder && !namesFirms(flags))
    throw new InputError(
      'nothing to score; give --tickers, --ciks, --universe, --all-filers or --watch-folder.',
    );
  if (watchFolder && resolve(watchFolder) === resolve(signals))
    throw new InputError('the signals would be read as disclosures; give --signals a folder of its own.');
  const webhook = webhookOf(flags);
  const feed = watchFolder ? folderFeed(session, flags) : edgarFeed(session, flags);
  await feed.hasNews?.();
  if (universe && !watchFolder) await readUniverse(universe, flags);
  await readPrompts(flags);
  try {
    await mkdir(signals, { recursive: true });
    await access(signals, constants.W_OK);
  } catch (error) {
    throw new InputError(`cannot write to ${signals} (${messageOf(error)}); choose another --signals.`);
  }

  const pricing = pricingOf(flags, watchFolder ? 'none' : 'yahoo');
  const polls = Boolean(watchFolder || !allFilers);
  if (pricing?.provider === 'yahoo') log.warn(YAHOO_TERMS);
  if (watchFolder && namesFirms(flags))
    log.warn('the folder stands in for EDGAR, so the firms given are not used');
  if (!polls) log.warn('no round runs before the open: it polls firm by firm, and --all-filers names none');
  const timetable = {
    nightly: flags.nightlyAt.toSorted(),
    'pre-open': polls ? flags.preOpenAt.toSorted() : [],
  };
  return { session, flags, timetable, feed, pricing, webhook, stop: () => stopping.abort() };
}
