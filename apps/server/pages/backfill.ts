import { Router } from 'express';
import { count, duration, rate } from '../../../core/report/numbers.ts';
import { note, notice } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import type { Database } from '../../../db/database.ts';
import { type Exclusion, listExclusions } from '../../../db/runs/members.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import type { RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { type Condition, type RunStatus, troublesOf } from '../../operations/runs/status.ts';
import { type Steering, steer } from '../../operations/runs/steer.ts';
import { forCallers } from '../advice.ts';
import { pathWith, runPath } from '../paths.ts';
import { SteeringAddress } from '../routes/runs.ts';
import { noticesOf } from '../routes/submissions.ts';
import { OUTCOME, sendOutcome, sendPage } from './frame.ts';
import { done, listTable, liveRegion, moment, postButton } from './parts.ts';
import { progressBar, progressWords, ROW_STATES, stateChip, statusIfQuick } from './run-parts.ts';

const BUTTONS: Record<Steering, string> = {
  pause: 'Pause',
  resume: 'Resume',
  cancel: 'Cancel',
  retry: 'Retry',
};
const OFFERED: Record<Condition, Steering[]> = {
  running: ['pause', 'cancel'],
  paused: ['resume', 'cancel'],
  stopped: ['resume', 'cancel'],
  cancelled: ['resume'],
  incomplete: [],
  done: [],
};

export function backfillPage(db: Database, statuses: RecentStatuses): Router {
  return Router()
    .post('/runs/:name/:action', async (request, response) => {
      const { name, action } = SteeringAddress.parse(request.params);
      sendOutcome(response, done(await steer(db, await findRun(db, name), action)));
    })
    .get('/runs/:name', async (request, response) => {
      const run = await findRun(db, request.params.name);
      const { name, createdAt, target } = run;
      const [status, exclusions] = await Promise.all([
        statusIfQuick(statuses, run),
        listExclusions(db, run.id),
      ]);
      sendPage(response, {
        title: name,
        section: 'Backfills',
        body: html`<div class="heading"><div><h1>${name}</h1>
<p class="faint">Submitted ${moment(createdAt.getTime())} · predicts the ${target} return</p></div>
<div class="actions">${liveRegion('steering', status && buttons(run, status))}
<a class="button" href="${pathWith('/', { run: name })}">Its verdicts</a>
<a class="button" href="${pathWith('/evaluation', { run: name })}">Its evaluation</a></div></div>
${OUTCOME}
${liveRegion('warnings', status && warnings(status).map(notice))}
${liveRegion('progress', status ? progress(status) : html`<p class="empty">Counting…</p>`)}
${liveRegion('causes', causes(status, exclusions))}
${liveRegion('stages', status && stages(status))}
${noticesOf(run).map(note)}`,
      });
    });
}

/** Retrying also asks again for prices that are missing. */
function buttons({ name, pricing }: Run, { state, failures, halted, to_ask_again }: RunStatus): Content {
  const hasFailed = failures.length > 0 || halted !== null || to_ask_again > 0;
  const retries = hasFailed || (pricing !== null && state === 'done');
  return [...OFFERED[state], ...(retries ? ['retry' as const] : [])].map((action) =>
    postButton(
      `${runPath(name)}/${action}`,
      action === 'retry' && !hasFailed ? 'Retry missing prices' : BUTTONS[action],
    ),
  );
}

function warnings(status: RunStatus): string[] {
  return [
    ...troublesOf(status),
    ...(status.state === 'stopped'
      ? ['The command that worked on it has ended. Resume it to leave it to the workers.']
      : []),
  ];
}

function progress(status: RunStatus): Content {
  const counts = (['found', ...ROW_STATES] as const).map(
    (state) => html`<div><dt>${state}</dt><dd>${count(status[state])}</dd></div>`,
  );
  return html`<div class="card"><p>${stateChip(status.state)} ${progressWords(status)}</p>${progressBar(status)}
<dl class="figures">${counts}</dl></div>`;
}

function causes(status: RunStatus | null, exclusions: Exclusion[]): Content {
  const failed = (status?.failures ?? []).map((failure) => [
    failure.cause,
    failure.stage,
    count(failure.count),
  ]);
  const excluded = exclusions.map((each) => [forCallers(each.reason), each.origin, count(each.count)]);
  return [
    failed.length > 0 && [
      html`<h2>Failures by cause</h2>`,
      listTable('Failures by cause', ['Cause', 'Stage', '#Tasks'], failed),
      note('Retry once the cause is mended. Nothing that is stored is done again.'),
    ],
    excluded.length > 0 && [
      html`<h2>Rows left out</h2>`,
      listTable('Rows left out', ['Reason', 'First at', '#Rows'], excluded),
    ],
  ];
}

function stages(status: RunStatus): Content {
  const rows = status.stages.map((stage) => [
    stage.stage,
    ...[stage.done, stage.waiting, stage.running, stage.failed, stage.workers].map(
      (n) => n !== null && count(n),
    ),
    rate(stage.per_second),
    stage.seconds_left !== null && duration(stage.seconds_left),
  ]);
  const head = ['Stage', '#Done', '#Waiting', '#Running', '#Failed', '#Workers', '#Rate', '#Time left'];
  return [html`<h2>Stages</h2>`, listTable('Stages', head, rows)];
}
