import { Router } from 'express';
import { count, duration, rate } from '../../../core/report/numbers.ts';
import { note, notice } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import { exactDollars, isAtRunLimit } from '../../../core/spending.ts';
import type { Database } from '../../../db/database.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import { type LedgerLine, listSpending } from '../../../db/spending/ledger.ts';
import { stateInWords, troublesOf } from '../../operations/runs/holdups.ts';
import type { Intake } from '../../operations/runs/intake.ts';
import type { RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { describeSpending } from '../../operations/runs/spending.ts';
import type { Condition, RunStatus } from '../../operations/runs/status.ts';
import { type Steering, steer } from '../../operations/runs/steer.ts';
import { forCallers } from '../advice.ts';
import { pathWith, runPath } from '../paths.ts';
import { NewLimit, SteeringAddress } from '../routes/runs.ts';
import { noticesOf } from '../routes/submissions.ts';
import { causes, Places } from './backfill-causes.ts';
import { requestFacts } from './backfill-request.ts';
import { formBody, formOf } from './form-values.ts';
import { OUTCOME, sendOutcome, sendPage } from './frame.ts';
import { done, field, listTable, liveRegion, moment, postButton, sentence } from './parts.ts';
import { progressBar, progressWords, ROW_STATES, RUN_STYLE, stateChip, statusIfQuick } from './run-parts.ts';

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

export function backfillPage(db: Database, statuses: RecentStatuses, intake: Intake): Router {
  return Router()
    .post('/runs/:name/limit', formBody(), async (request, response) => {
      const { max_cost: maxCost } = NewLimit.parse((await formOf(request)).values);
      const run = await findRun(db, request.params.name as string);
      sendOutcome(response, done(await steer(db, run, 'resume', { maxCost })));
    })
    .post('/runs/:name/:action', async (request, response) => {
      const { name, action } = SteeringAddress.parse(request.params);
      const listAgain = (run: Run): Promise<string[] | null> => intake.listAgain(run);
      sendOutcome(response, done(await steer(db, await findRun(db, name), action, { listAgain })));
    })
    .get('/runs/:name', async (request, response) => {
      const run = await findRun(db, request.params.name);
      const { name, createdAt } = run;
      const [status, asked, ledger] = await Promise.all([
        statusIfQuick(statuses, run),
        requestFacts(db, run),
        listSpending(db, { run: run.id }),
      ]);
      sendPage(response, {
        title: name,
        section: 'Backfills',
        body: html`${RUN_STYLE}<div class="heading"><div><h1>${name}</h1>
<p class="faint">Submitted ${moment(createdAt.getTime())}</p></div>
<div class="actions">${liveRegion('steering', status && buttons(run, status))}
<a class="button" href="${pathWith('/', { run: name })}">Its predictions</a>
<a class="button" href="${pathWith('/evaluation', { run: name })}">Its evaluation</a></div></div>
${OUTCOME}
${liveRegion('warnings', status && warnings(status).map(notice))}
${liveRegion('limit', isAtRunLimit(run.halted) && limitForm(name))}
${liveRegion('progress', status ? progress(status) : html`<p class="empty">Counting…</p>`)}
${liveRegion('causes', status && (await causes(db, run, status, Places.parse(request.query))))}
${liveRegion('spending', status && spending(status, ledger))}
${liveRegion('stages', status && stages(status))}
${asked}
${noticesOf(run).map(note)}`,
      });
    });
}

/** Retrying also asks again for prices that are missing. */
function buttons(
  { name, pricing }: Run,
  { state, failures, gaps, halted, to_ask_again }: RunStatus,
): Content {
  const hasFailed =
    failures.length + gaps.length > 0 || (halted !== null && !isAtRunLimit(halted)) || to_ask_again > 0;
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
    // The failed rows have a list of their own.
    ...troublesOf({ ...status, incomplete: null }),
    ...status.gaps.map((gap) => forCallers(sentence(gap))),
    ...(status.state === 'stopped'
      ? ['The command that worked on it has ended. Resume it to leave it to the workers.']
      : []),
  ];
}

function progress(status: RunStatus): Content {
  const counts = (['found', ...ROW_STATES] as const).map(
    (state) => html`<div><dt>${state}</dt><dd>${count(status[state])}</dd></div>`,
  );
  const hasEnded = ['done', 'incomplete'].includes(status.state) && status.scored > 0;
  const report = html`<p class="actions"><a class="button primary" href="${pathWith('/evaluation', { run: status.name })}">Read the report</a></p>`;
  return html`<div class="card"><p>${stateChip(stateInWords(status))} ${progressWords(status)}</p>${progressBar(status)}
<dl class="figures account">${counts}</dl>${hasEnded && report}</div>`;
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

function limitForm(name: string): Content {
  const input = html`<input id="max_cost" name="max_cost" type="number" min="0" step="any" required>`;
  return html`<form class="card order" method="post" action="${runPath(name)}/limit">
${field('max_cost', 'New limit in dollars', input, 'It includes what the run has spent.')}
<div class="actions"><button class="primary">Resume with this limit</button></div></form>`;
}

function spending(status: RunStatus, ledger: LedgerLine[]): Content {
  const words = describeSpending(status.spending);
  const rows = ledger.map((line) => [
    line.day,
    line.model,
    ...[line.calls, line.prompt_tokens, line.reply_tokens].map(count),
    line.dollars === null ? 'no prices' : exactDollars(line.dollars),
  ]);
  const head = ['Day', 'Model', '#Calls', '#Prompt tokens', '#Reply tokens', '#Cost'];
  return (
    words !== null && [
      html`<h2>Spending</h2>`,
      note(words),
      rows.length > 0 && listTable('Spending', head, rows),
    ]
  );
}
