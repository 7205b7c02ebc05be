import { setMaxListeners } from 'node:events';
import { access, constants, mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Pricing } from '../../core/run.ts';
import type { Timetable } from '../../core/schedule.ts';
import { readUniverse } from '../../workers/clients/edgar/universe-file.ts';
import { readPrompts } from '../operations/models/freeze-setup.ts';
import { pricingOf, YAHOO_TERMS } from '../operations/runs/request.ts';
import type { Session } from '../runtime/connections.ts';
import type { SchedulerSettings } from '../runtime/settings/services.ts';
import { namesFirms } from '../runtime/settings/sources.ts';
import { edgarFeed } from './feeds/edgar-feed.ts';
import type { Feed } from './feeds/feed.ts';
import { folderFeed } from './feeds/folder-feed.ts';
import { type Webhook, webhookOf } from './webhook.ts';

/** A scheduler's settings, checked, and what it works with. */
export interface Scheduler {
  session: Session;
  settings: SchedulerSettings;
  timetable: Timetable;
  feed: Feed;
  pricing: Pricing | null;
  webhook: Webhook | null;
  /** Fires the session's signal. */
  stop(): void;
}

/** Refuses now what would otherwise fail in the night. It makes no request. */
export async function openScheduler(outer: Session, settings: SchedulerSettings): Promise<Scheduler> {
  // A signal of its own, since a session also ends without one, when another part fails to start.
  const stopping = new AbortController();
  const signal = AbortSignal.any([outer.lifetime.signal, stopping.signal]);
  setMaxListeners(0, signal);
  const session = { ...outer, lifetime: { ...outer.lifetime, signal } };
  const { log } = session.pipeline;
  const { watchFolder, signals, universe, allFilers } = settings;
  if (!watchFolder && !namesFirms(settings))
    throw new InputError(
      'nothing to score; give --tickers, --ciks, --universe, --all-filers or --watch-folder.',
    );
  if (watchFolder && resolve(watchFolder) === resolve(signals))
    throw new InputError('the signals would be read as disclosures; give --signals a folder of its own.');
  const webhook = webhookOf(settings);
  const feed = watchFolder ? folderFeed(session, settings) : edgarFeed(session, settings);
  await feed.hasNews?.();
  if (universe && !watchFolder) await readUniverse(universe, settings);
  await readPrompts(settings);
  try {
    await mkdir(signals, { recursive: true });
    await access(signals, constants.W_OK);
  } catch (error) {
    throw new InputError(`cannot write to ${signals} (${messageOf(error)}); choose another --signals.`);
  }

  const pricing = pricingOf(settings, watchFolder ? 'none' : 'yahoo');
  const polls = Boolean(watchFolder || !allFilers);
  if (pricing?.provider === 'yahoo') log.warn(YAHOO_TERMS);
  if (watchFolder && namesFirms(settings))
    log.warn('the folder stands in for EDGAR, so the firms given are not used');
  if (!polls) log.warn('no round runs before the open: it polls firm by firm, and --all-filers names none');
  const timetable = {
    nightly: settings.nightlyAt.toSorted(),
    'pre-open': polls ? settings.preOpenAt.toSorted() : [],
  };
  return { session, settings, timetable, feed, pricing, webhook, stop: () => stopping.abort() };
}
