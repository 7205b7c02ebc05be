import { setTimeout as sleep } from 'node:timers/promises';
import { compact } from '../../../core/collections.ts';
import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { count, counted, duration } from '../../../core/report/numbers.ts';
import { tableOf } from '../../../core/report/page/blocks.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { stateInWords } from '../../operations/runs/holdups.ts';
import type { DatedStatus, RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import type { RunStatus } from '../../operations/runs/status.ts';
import { forCallers } from '../advice.ts';
import { width } from './parts.ts';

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

const STEPS: Record<string, string> = {
  ingest: 'the download',
  preprocess: 'the cleaning',
  'agent:added': 'the added questions',
  finbert: 'FinBERT',
  aggregate: 'the prediction',
  prices: 'the request for prices',
};

/** Stages as a reader knows them: "The cleaning and the risk agent". */
export function stepNames(stages: string[]): string {
  const steps = stages.map((stage) => STEPS[stage] ?? stage.replace(/^agent:(.*)/, 'the $1 agent'));
  return new Intl.ListFormat('en').format(steps).replace(/^t/, 'T');
}

/** Null while a large run is counted for the first time. The page's next refresh has it. */
export function statusIfQuick(statuses: RecentStatuses, run: Run): Promise<DatedStatus | null> {
  return Promise.race([statuses.recent(run), sleep(PATIENCE_MS, null)]);
}

/** Of a run or a round. */
export function stateChip(state: string): Markup {
  return html`<span class="chip ${STATE_KINDS[state] ?? ''}">${state.replace('_', ' ')}</span>`;
}

export function progressBar(status: RunStatus | null): Markup {
  if (!status) return html`<p class="note">Counting…</p>`;
  const parts = (['scored', 'excluded', 'failed'] as const).map(
    (state) => html`<span class="${state}" style="${width(status[state] / status.found)}"></span>`,
  );
  return html`<div class="progress"><p>${stateChip(stateInWords(status))} ${progressWords(status)}</p><span class="bar">${parts}</span></div>`;
}

function progressWords(status: RunStatus): string {
  const others = (['failed', 'cancelled', 'excluded'] as const).filter((state) => status[state] > 0);
  return compact([
    `${count(status.scored)} of ${count(status.found)} scored`,
    ...others.map((state) => `${count(status[state])} ${state}`),
    status.with_provider.batches > 0 &&
      `${counted(status.with_provider.requests, 'request')} with the provider`,
    status.seconds_left !== null && `about ${duration(status.seconds_left)} left${leftFor(status)}`,
  ]).join(', ');
}

/** A row is scored without its tone, so FinBERT may still be at work when the bar is full. */
function leftFor({ stages }: RunStatus): string {
  const [slow, ...others] = stages.filter(({ seconds_left }) => seconds_left !== null);
  return slow?.stage === 'finbert' && others.length === 0 ? ' for FinBERT' : '';
}

export function problemsTable(name: string, problems: Problem[]): Markup {
  const rows = problems.map(({ origin, ticker, date, problem }) => [
    origin,
    ticker ?? '',
    date ?? '',
    forCallers(problem),
  ]);
  return html`<div class="causes">${tableOf(name, ['Where', 'Ticker', 'Date', 'Why'], rows)}</div>`;
}
