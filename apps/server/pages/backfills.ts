import { Router } from 'express';
import { z } from 'zod';
import { count, rate } from '../../../core/report/numbers.ts';
import { tableOf, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import type { Queries } from '../../../db/database.ts';
import { listRounds, type RoundStatus } from '../../../db/live/rounds.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import { pageOfRuns, type Run } from '../../../db/runs/runs.ts';
import type { RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { type RunStatus, type WorkerStatus, workerStatus } from '../../operations/runs/status.ts';
import { pageOf, placeIn, Serial } from '../paging.ts';
import { BOARD_PATH, pathWith, runPath } from '../paths.ts';
import { sendPage } from './frame.ts';
import { emptyState, linkButton, liveRegion, sentence, subheading } from './parts.ts';
import { queryOf } from './request-values.ts';
import { progressBar, stateChip, statusIfQuick, stepNames } from './run-parts.ts';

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
      rows.length > 0 ? tableOf(title, ['Name', 'Progress'], rows) : emptyState(none),
      next_cursor !== null &&
        html`<p><a href="${pathWith('/backfills', { kind, cursor: next_cursor })}">Older runs</a></p>`,
    ];
    sendPage(response, {
      title,
      section: 'Backfills',
      lead: kind
        ? 'A live run scores new filings as they appear.'
        : 'A backfill scores past filings or your own files, and tests the predictions against returns.',
      actions: linkButton('/backfills/new', 'New backfill', 'primary'),
      body: [
        liveRegion('runs', runs),
        subheading(
          rounds.length < LISTED ? 'Rounds' : `The latest ${LISTED} rounds`,
          'A round looks for new filings, scores them, and sends the predictions out as signals.',
          html`<a href="/backfills?kind=live">All live runs</a>`,
        ),
        liveRegion('rounds', roundsTable(rounds)),
        subheading(
          'Live workers',
          'Workers are the processes that download, clean and score.',
          html`<a href="${BOARD_PATH}">Their queues in Bull Board</a>`,
        ),
        liveRegion('workers', workersTable(workers.map(workerStatus))),
      ],
    });
  });
}

function runRow({ name, createdAt }: Run, status: RunStatus | null): Content[] {
  return [
    html`<a href="${runPath(name)}"><b>${name}</b></a><small>${timeTag(createdAt.getTime())}</small>`,
    progressBar(status),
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
    html`${stateChip(status)}<small>${cause && sentence(cause)}</small>`,
    timeTag(started_at),
    webhook && html`${webhook}<small>${webhook_error}</small>`,
    count(found),
    count(signalled),
  ]);
  return tableOf('Rounds', ['Round', 'Status', 'Began', 'Webhook', '#Found', '#Signalled'], rows);
}

function workersTable(workers: WorkerStatus[]): Content {
  if (workers.length === 0)
    return emptyState(
      html`No worker is running, so nothing is scored. Start one with <code>tribunal worker all</code>.`,
    );
  const rows = workers.map(({ host, stage, model, device, per_second, outage }) => [
    stepNames([stage]),
    host,
    model && html`${model}<small>${device}</small>`,
    outage
      ? html`<span class="chip held">held up</span><small>It waits on ${outage}</small>`
      : rate(per_second) || 'idle',
  ]);
  return tableOf('Live workers', ['Stage', 'Worker', 'Model', 'Rate'], rows);
}
