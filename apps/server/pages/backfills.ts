import { Router } from 'express';
import { z } from 'zod';
import { count, rate } from '../../../core/report/numbers.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import type { Queries } from '../../../db/database.ts';
import { listRounds, type RoundStatus } from '../../../db/live/rounds.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { pageOfRuns } from '../../../db/runs/runs.ts';
import { stateInWords } from '../../operations/runs/holdups.ts';
import type { RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { type RunStatus, type WorkerStatus, workerStatus } from '../../operations/runs/status.ts';
import { pageOf, placeIn, Serial } from '../paging.ts';
import { BOARD_PATH, pathWith, runPath } from '../paths.ts';
import { queryOf } from './address.ts';
import { sendPage } from './frame.ts';
import { emptyState, listTable, liveRegion, moment } from './parts.ts';
import { progressBar, progressWords, RUN_STYLE, stateChip, statusIfQuick } from './run-parts.ts';

const LISTED = 10;

const Query = z.strictObject({ kind: z.literal('live').optional(), cursor: z.string().optional() });

export function backfillsPage(db: Queries, statuses: RecentStatuses): Router {
  return Router().get('/backfills', async (request, response) => {
    const { kind, cursor } = queryOf(request, Query);
    const [listed, rounds, workers] = await Promise.all([
      pageOfRuns(db, {
        kinds: kind ? [kind] : ['run', 'backfill'],
        before: placeIn(cursor, Serial),
        limit: LISTED + 1,
      }),
      listRounds(db, LISTED),
      listLiveWorkers(db),
    ]);
    const { page, next_cursor } = pageOf(listed, LISTED, ({ id }) => id);
    const rows = await Promise.all(page.map(async (run) => runRow(run, await statusIfQuick(statuses, run))));
    const title = kind ? 'Live runs' : 'Backfills';
    const none = kind
      ? 'There is no live run yet. The nightly rounds make them.'
      : html`Nothing has been submitted yet. <a href="/backfills/new">Start a backfill</a> from EDGAR or from your own files.`;
    const runs = [
      rows.length > 0 ? listTable(title, ['Name', 'Progress'], rows) : emptyState(none),
      next_cursor !== null &&
        html`<p><a href="${pathWith('/backfills', { kind, cursor: next_cursor })}">Older runs</a></p>`,
    ];
    sendPage(response, {
      title,
      section: 'Backfills',
      body: html`${RUN_STYLE}<div class="heading"><div><h1>${title}</h1><p class="faint">Submitted work, and the workers that do it.</p></div>
<a class="button primary" href="/backfills/new">New backfill</a></div>
${liveRegion('runs', runs)}
<div class="heading"><h2>${rounds.length < LISTED ? 'Nightly rounds' : `The latest ${LISTED} nightly rounds`}</h2><a href="/backfills?kind=live">All live runs</a></div>
${liveRegion('rounds', roundsTable(rounds))}
<div class="heading"><h2>Live workers</h2><a href="${BOARD_PATH}">Their queues in Bull Board</a></div>
${liveRegion('workers', workersTable(workers.map(workerStatus)))}`,
    });
  });
}

function runRow({ name, createdAt }: Run, status: RunStatus | null): Content[] {
  return [
    html`<a class="run-name" href="${runPath(name)}"><b>${name}</b></a><small>${moment(createdAt.getTime())}</small>`,
    html`<div class="progress">${status && [stateChip(stateInWords(status)), progressBar(status)]}<small>${status ? progressWords(status) : 'Counting…'}</small></div>`,
  ];
}

function roundsTable(rounds: RoundStatus[]): Content {
  if (rounds.length === 0) {
    return emptyState(
      html`No round has run. To score new filings each night, start the server or <code>tribunal scheduler</code> with <code>--tickers</code> or <code>--watch-folder</code>.`,
    );
  }
  const rows = rounds.map(({ name, status, cause, started_at, found, signalled, webhook, webhook_error }) => [
    found > 0 ? html`<a href="${runPath(name)}">${name}</a>` : name,
    html`${stateChip(status)}<small>${cause}</small>`,
    moment(started_at),
    html`${webhook}<small>${webhook_error}</small>`,
    count(found),
    count(signalled),
  ]);
  return listTable('Nightly rounds', ['Round', 'Status', 'Began', 'Webhook', '#Found', '#Signalled'], rows);
}

function workersTable(workers: WorkerStatus[]): Content {
  if (workers.length === 0)
    return emptyState(
      html`No worker is running, so nothing is scored. Start one with <code>tribunal worker all</code>.`,
    );
  const rows = workers.map(({ host, stage, model, device, per_second, outage }) => [
    host,
    stage,
    html`${model}<small>${device}</small>`,
    outage
      ? html`<span class="chip held">held up</span><small>It waits on ${outage}</small>`
      : rate(per_second) || 'idle',
  ]);
  return listTable('Live workers', ['Worker', 'Stage', 'Model', 'Rate'], rows);
}
