import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { count, counted, duration } from '../../../core/report/numbers.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { DatedStatus, RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import type { RunStatus } from '../../operations/runs/status.ts';
import { forCallers } from '../advice.ts';
import { listTable, width } from './parts.ts';

const PATIENCE_MS = 130;

const STATE_KINDS: Record<string, string> = {
  done: 'positive',
  complete: 'positive',
  running: 'busy',
  listing: 'busy',
  scoring: 'busy',
  'held up': 'held',
  incomplete: 'negative',
  feed_failed: 'negative',
};

export const RUN_STYLE = html`<link rel="stylesheet" href="/static/runs.css">`;

export const ROW_STATES = ['scored', 'waiting', 'failed', 'cancelled', 'excluded'] as const;

/** Null while a large run is counted for the first time. The page's next refresh has it. */
export function statusIfQuick(statuses: RecentStatuses, run: Run): Promise<DatedStatus | null> {
  return Promise.race([statuses.recent(run), sleep(PATIENCE_MS, null)]);
}

/** Of a run or a round. */
export function stateChip(state: string): Markup {
  return html`<span class="chip ${STATE_KINDS[state] ?? ''}">${state.replace('_', ' ')}</span>`;
}

export function progressBar(status: RunStatus): Markup {
  const parts = (['scored', 'excluded', 'failed'] as const).map(
    (state) => html`<span class="${state}" style="${width(status[state] / status.found)}"></span>`,
  );
  return html`<span class="bar">${parts}</span>`;
}

export function progressWords(status: RunStatus): string {
  const others = (['failed', 'cancelled', 'excluded'] as const).filter((state) => status[state] > 0);
  return [
    `${count(status.scored)} of ${count(status.found)} scored`,
    ...others.map((state) => `${count(status[state])} ${state}`),
    ...(status.with_provider.batches > 0
      ? [`${counted(status.with_provider.requests, 'request')} with the provider`]
      : []),
    ...(status.seconds_left === null ? [] : [`about ${duration(status.seconds_left)} left`]),
  ].join(', ');
}

export function problemsTable(name: string, problems: Problem[]): Markup {
  const rows = problems.map(({ origin, ticker, date, problem }) => [
    origin,
    ticker ?? '',
    date ?? '',
    forCallers(problem),
  ]);
  return html`<div class="causes">${listTable(name, ['Where', 'Ticker', 'Date', 'Why'], rows)}</div>`;
}
