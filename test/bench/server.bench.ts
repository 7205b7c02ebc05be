// The API and the pages, on a record of invented rows.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { withRecord } from '../../apps/runtime/record.ts';
import { MAIN, scratchFolder } from '../support/cli.ts';
import { addressOf, report } from './measure.ts';

const REPEATS = 5;
const size = Number(process.env.BENCH_RECORD_ROWS ?? 200_000);

const AGENT = { model: { name: 'model' }, prompt: { before: 'Judge ', after: '.' }, decoding: {} };
const SETUP = {
  profile: 'default',
  budget: 8192,
  agents: { performance: AGENT, guidance: AGENT, risk: AGENT },
};

// All share one text of 36,000 characters, the length of an earnings release.
// Ids are in no order of time. `old` holds the earlier half with an aggregator fitted to it, and `new` the rest.
const SCORED = `
  set search_path = tribunal;
  set session_replication_role = replica;
  insert into texts select 't', string_agg('Revenue of the segment ' || left(md5(n::text), 12) || ' rose over the quarter. ', case when n % 4 = 0 then chr(10) end)
    from generate_series(1, 610) n;
  insert into setups values ('s', '${JSON.stringify(SETUP)}');
  insert into answers values ('a', 'neutral', 0.5, 'logprobs', repeat('A reason. ', 15), '{}', '[]');
  insert into runs (name, kind, key, setup, target, imported)
    select name, 'backfill', name, 's', 'reaction', true from unnest('{old,new}'::text[]) name;
  insert into aggregators (key, runs, setup, target, model, record) values ('k', '{old}', 's', 'reaction',
    '{"intercept": 0.4, "terms": []}', '{"trainRows": 1, "testRows": 1, "testBalancedAccuracy": null}');
  update runs set fit = 1 where name = 'old';
  create temp table made as select row_number() over (order by md5(n::text)) as id, n,
    '2015-01-01'::timestamptz + n * interval '20 minutes' as at from generate_series(0, ${size - 1}) n;
  insert into disclosures (key, released_at, items, format, source)
    select md5(n::text), at, '{2.02}', 'text', 't' from made order by id;
  insert into members (run, position, origin, public_id, disclosure, ticker, released_at)
    select 1 + n / ${size / 2}, n % ${size / 2}, 'row ' || n, 'row-' || n, id, 'T' || n % 3000, at from made order by n;
  insert into readings select id, 's', 't', 't', '{}', '{"tokensBefore": 8000, "tokensAfter": 8000, "removed": []}' from made;
  insert into judgments select id, 's', agent, 'a' from made, unnest('{performance,guidance,risk}'::text[]) agent;
  insert into predictions (disclosure, setup, sample, up, released_at) select id, 's', 'later', true, at from made;
  insert into predictions (disclosure, setup, aggregator, sample, probability, up, released_at)
    select id, 's', 1, case when n < ${size * 0.3} then 'train' when n < ${size * 0.4} then 'dev' else 'test' end, 0.6, true, at
    from made where n < ${size / 2};
  analyze`;

// All the disclosures again, under another set-up, with no work done yet.
const WAITING = `
  insert into setups values ('w', '${JSON.stringify(SETUP)}');
  insert into runs (name, kind, key, setup, target, imported) values ('waiting', 'backfill', 'w', 'w', 'reaction', true);
  insert into members (run, position, origin, public_id, disclosure, released_at)
    select 3, n, 'row ' || n, 'row-' || n, id, at from made;
  insert into tasks (subject, stage, spec, setup, queue)
    select id, 'agent:' || agent, 'w', 'w', 'agent-' || agent from made, unnest('{performance,guidance,risk}'::text[]) agent;
  analyze`;

// All the disclosures again, as years of a desk: a round a day, with every row signalled, held and settled.
const LIVE = `
  insert into runs (name, kind, key, request, setup, target, imported, created_at)
    select 'nightly-' || day, 'live', day::text, 'round', 's', 'tradable', true, day + 1
    from (select distinct at::date as day from made) days order by day;
  insert into rounds (name, kind, due_at, started_at, feed, tries, signal, written)
    select name, 'nightly', created_at, created_at, 'read', 1, 'complete', true from runs where kind = 'live' order by id;
  insert into members (run, position, origin, public_id, disclosure, ticker, released_at, outcomes)
    select run.id, n, 'row ' || n, 'row-' || n, made.id, 'T' || n % 3000, at, (
      select jsonb_object_agg(target, json_build_object('date', at::date + 1, 'value', (n % 7 - 3) / 100.0, 'benchmark', null, 'reason', null))
      from unnest('{reaction,following,tradable}'::text[]) target)
    from made join runs run on run.name = 'nightly-' || at::date;
  update predictions set sample = 'live' where aggregator is null;
  insert into sightings select run, position, released_at, released_at from members join runs on id = run where kind = 'live';
  insert into positions select released_at::date + 1, ticker, 'long', null, run, position,
      jsonb_build_object('id', public_id, 'disclosures', 1), 1, released_at
    from members join runs on id = run where kind = 'live';
  analyze`;

async function time(url, paths) {
  for (const path of paths) {
    const times = [];
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      const started = performance.now();
      const reply = await fetch(url + path);
      const body = await reply.text();
      if (!reply.ok) throw new Error(`${path}: ${body}`);
      times.push(Math.round(performance.now() - started));
    }
    const median = times.toSorted((a, b) => a - b)[REPEATS >> 1];
    report(path.slice(0, 60), { firstMs: times[0], medianMs: median });
  }
}

test('the API and the pages', () => withRecord({ dataDir: scratchFolder() }, timeEverything));

async function timeEverything(db, lifetime) {
  const client = await db.$client.connect();
  lifetime.defer(() => client.release());
  await client.query(SCORED);
  const server = spawn(process.execPath, [MAIN, 'serve', '--port', '0'], {
    env: { DATABASE_URL: addressOf(client) },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  lifetime.defer(() => server.kill() && once(server, 'close'));
  const [url] = /http:[^,]+/.exec(await once(server.stdout, 'data'));
  const { next_cursor: deep } = await (await fetch(`${url}/api/predictions?to=2015-02-01`)).json();
  const filters = [
    '',
    `cursor=${deep}`,
    'ticker=T7',
    'id=row-9',
    'from=2016-01-01&to=2016-01-31',
    'run=old',
    'run=new',
    'aggregator=1',
    'sample=train',
    'sample=live',
    'sample=later',
    'aggregator=vote',
    'run=new&aggregator=1',
  ];
  console.log(`${size} scored disclosures`);
  await time(url, [
    ...filters.map((filter) => `/api/predictions?${filter}`),
    '/api/runs',
    '/api/runs/old',
    '/metrics',
  ]);
  const searches = [
    '',
    `cursor=${deep}`,
    'ticker=T7',
    'from=2016-01-01&to=2016-01-31',
    'run=old',
    'run=:live',
    'item=5.02',
    'agents=disagreement',
    'q=revenue',
    'q=going+concern',
  ];
  await time(url, [
    ...searches.map((search) => `/?${search}`),
    '/?q=year-over-year',
    '/runs/old/9',
    '/runs/old/9?q=segment',
    '/firms/T7',
    '/today',
    '/review',
    '/backfills',
    '/runs/old',
    '/backfills/new',
  ]);
  console.log('while a report of half of them is written, and then with it');
  await time(url, ['/evaluation', '/']);
  const evaluation = async () => (await fetch(`${url}/evaluation`)).text();
  while ((await evaluation()).includes('Evaluating')) await sleep(1000);
  if (!(await evaluation()).includes('id="verdict"')) throw new Error('The report was not written.');
  await time(url, ['/evaluation']);
  await client.query(WAITING);
  console.log(`and a backfill with ${size * 3} waiting tasks`);
  await time(url, [
    '/',
    '/?run=waiting',
    '/backfills',
    '/runs/waiting',
    '/api/predictions',
    '/api/predictions?run=waiting',
    '/api/runs',
    '/api/runs/waiting',
    '/metrics',
    '/queues/api/queues',
  ]);
  await client.query(LIVE);
  console.log(`and ${size} live rows, while their review is made, and then with it`);
  await time(url, ['/review']);
  const review = async () => (await fetch(`${url}/review`)).text();
  while ((await review()).includes('Reading the live record')) await sleep(1000);
  if (!(await review()).includes('As of')) throw new Error('The review was not made.');
  await time(url, ['/review', '/today', '/today?date=2015-01-06', '/firms/T7', '/?run=:live']);
}
