import { Router } from 'express';
import { firstFew } from '../../../core/quoted.ts';
import { targetMeaning } from '../../../core/report/names.ts';
import { count, duration, rate } from '../../../core/report/numbers.ts';
import { factList, note, notice, tableOf, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import { agentsOf } from '../../../core/setup.ts';
import { exactDollars, isAtRunLimit } from '../../../core/spending.ts';
import type { Database } from '../../../db/database.ts';
import { loadAnalysis } from '../../../db/results/analyses.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { type LedgerLine, listSpending } from '../../../db/spending/ledger.ts';
import { loadAsked } from '../../operations/runs/edgar-rows.ts';
import { troublesOf } from '../../operations/runs/holdups.ts';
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
import { FEEDBACK, sendFeedback, sendPage } from './frame.ts';
import { done, field, linkButton, liveRegion, postButton, sentence, subheading } from './parts.ts';
import { formOf, readForm } from './request-values.ts';
import { progressBar, statusIfQuick, stepNames } from './run-parts.ts';

const NAMED_FIRMS = 30;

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
    .post('/runs/:name/limit', readForm(), async (request, response) => {
      const { max_cost: maxCost } = NewLimit.parse((await formOf(request)).values);
      const run = await findRun(db, request.params.name as string);
      sendFeedback(response, done(await steer(db, run, 'resume', { maxCost })));
    })
    .post('/runs/:name/:action', async (request, response) => {
      const { name, action } = SteeringAddress.parse(request.params);
      const listAgain = (run: Run): Promise<string[] | null> => intake.listAgain(run);
      sendFeedback(response, done(await steer(db, await findRun(db, name), action, { listAgain })));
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
        lead: html`This run was submitted on ${timeTag(createdAt.getTime())}.`,
        actions: [
          liveRegion('steering', status && buttons(run, status)),
          linkButton(pathWith('/', { run: name }), 'Its predictions'),
          linkButton(pathWith('/evaluation', { run: name }), 'Its evaluation'),
        ],
        body: [
          FEEDBACK,
          liveRegion('warnings', status && warnings(status).map(notice)),
          liveRegion('limit', isAtRunLimit(run.halted) && limitForm(name)),
          liveRegion(
            'progress',
            html`<div class="card">${progressBar(status)}${status && reportLink(status)}</div>`,
          ),
          liveRegion('causes', status && (await causes(db, run, status, Places.parse(request.query)))),
          liveRegion('spending', status && spending(status, ledger)),
          liveRegion('stages', status && stages(status)),
          asked,
          noticesOf(run).map(note),
        ],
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
    ...troublesOf({ ...status, incomplete: null }).map(sentence),
    ...status.gaps.map((gap) => forCallers(sentence(gap))),
    ...(status.state === 'stopped'
      ? ['The command that worked on it has ended. Resume it to leave it to the workers.']
      : []),
  ];
}

function reportLink({ name, state, scored }: RunStatus): Content {
  const link = linkButton(pathWith('/evaluation', { run: name }), 'Read the report', 'primary');
  return ['done', 'incomplete'].includes(state) && scored > 0 && html`<p>${link}</p>`;
}

/** A stage's rate is its workers', and so says nothing of a run that is at rest. */
function stages({ stages, state }: RunStatus): Content {
  const rows = stages.map(({ stage, done, waiting, failed, per_second, seconds_left }) => [
    stepNames([stage]),
    ...[done, waiting, failed].map((n) => n !== null && count(n)),
    state === 'running' && rate(per_second),
    seconds_left !== null && duration(seconds_left),
  ]);
  return [
    subheading('Stages', 'Each disclosure passes these stages, and is scored once it has a prediction.'),
    tableOf('Stages', ['Stage', '#Done', '#Waiting', '#Failed', '#Rate', '#Time left'], rows),
  ];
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
    words !== null && [subheading('Spending', words), rows.length > 0 && tableOf('Spending', head, rows)]
  );
}

/** What the run was asked for, so that it can be told from another and asked for again. */
async function requestFacts(db: Database, run: Run): Promise<Content> {
  const [asked, setup, { windows, abnormal }] = await Promise.all([
    loadAsked(db, run),
    new Specs().setup(db, run.setup),
    loadAnalysis(db, run.analysis),
  ]);
  const firms = asked?.firms && [...new Set(asked.firms.map(({ ticker, cik }) => ticker ?? `CIK ${cik}`))];
  const facts = factList([
    ['Firms', asked && (firms ? firstFew(firms, NAMED_FIRMS) : 'every filer')],
    ['Filed', asked && `${asked.from} to ${asked.to}`],
    ['Forms', asked?.forms.join(', ')],
    ['Items', asked?.items.join(', ')],
    ['Pilot size', asked?.pilot && count(asked.pilot.size)],
    ['Agents', agentsOf(setup).join(', ')],
    ['Model', [...new Set(Object.values(setup.agents).map(({ model }) => model.name))].join(', ')],
    ['Return to predict', `${run.target}: ${targetMeaning(run.target)}`],
    ['Prices', asked?.keptPrices ? 'uploaded' : run.pricing?.provider],
    ['Windows', windows?.map(({ from, to }) => `${from}:${to}`).join(', ')],
    ['Abnormal returns against', abnormal],
  ]);
  return [html`<h2>What was asked for</h2>`, facts];
}
