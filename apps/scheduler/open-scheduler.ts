import { setMaxListeners } from 'node:events';
import { access, constants, mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Pricing } from '../../core/run.ts';
import type { Timetable } from '../../core/schedule.ts';
import { scheduleOf, type TradingRules } from '../../core/trading/rules.ts';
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
  rules: TradingRules;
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
  if (watchFolder && settings.poll)
    throw new InputError('--poll follows EDGAR, and a watched folder stands in for that; give one of them.');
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
  const hasPreOpen = Boolean(watchFolder || !allFilers);
  if (pricing?.provider === 'yahoo') log.warn(YAHOO_TERMS);
  if (watchFolder && namesFirms(settings))
    log.warn('the folder stands in for EDGAR, so the firms given are not used');
  if (!hasPreOpen && !settings.poll)
    log.warn('no round runs before the open: it polls firm by firm, and --all-filers names none');
  const timetable = {
    nightly: settings.nightlyAt.toSorted(),
    'pre-open': hasPreOpen ? settings.preOpenAt.toSorted() : [],
  };
  // A folder's news is taken as it comes, so only the open cuts it off.
  const schedule = scheduleOf({ poll: watchFolder ? 0 : settings.poll, preOpenAt: timetable['pre-open'] });
  const rules = { dead_band: settings.deadBand, schedule };
  return { session, settings, timetable, rules, feed, pricing, webhook, stop: () => stopping.abort() };
}
