import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseCsv, releases, withWeeklyReturns } from '../../support/desk.ts';
import { submissionText } from '../../support/edgar-server.ts';
import { filing, installation, until } from '../../support/installation.ts';
import { serve } from '../../support/served.ts';

const MAY = { tickers: ['zzqa'], from: '2024-05-01', to: '2024-05-31' };
const column = (rows, name) => rows.map((row) => row[name]);

// The steps share one server, since starting it costs more than all of them.
test('an embedded server takes work, steers it, and gives its predictions', {
  timeout: 300_000,
}, async () => {
  let loading = true;
  const site = await installation({
    store: 'embedded',
    edgar: {
      firms: [{ cik: 1, ticker: 'ZZQA' }],
      filings: [1, 2].map((at) => filing(1, at, `2024050${at}162000`)),
    },
    server: { routes: { '/v1/models': () => until(() => !loading && { data: site.server.models }) } },
  });
  mkdirSync(join(site.folder, 'inbox'));
  const flags = ['--price-provider', 'none', '--watch-folder', 'inbox', '--settle', '0.1', '--items', '5.02'];
  const api = await serve(site, flags);

  expect(await api.get('/health')).toEqual({ status: 200, alive: true });
  expect(await api.get('/ready')).toMatchObject({ status: 503, database: true, started: false });
  expect(await api.post('/api/backfills', MAY)).toMatchObject({
    status: 503,
    error: expect.stringContaining('loading'),
  });
  loading = false;
  await api.ready();

  await submitsBackfills(api, site);
  await takesDisclosures(api, site);
  await predictsLive(api, site);
  await pagesPredictions(api);
  await holdsTheScheduler(api, site);
  await showsPages(api);
  await matchesItsDocument(api);

  const metrics = await (await api.send('/metrics')).body.text();
  expect(metrics).toContain('tribunal_workers{queue="aggregate"} 1');
  expect(metrics).toContain('tribunal_tasks{queue="aggregate",state="failed"} 0');
  api.child.kill('SIGTERM');
  expect((await api.done).code).toBe(0);
});

async function submitsBackfills(api, { downloads }) {
  expect((await api.post('/api/backfills', { ...MAY, dry_run: true })).estimate).toMatchObject({
    rows: 2,
    calls: 6,
  });
  expect([(await api.get('/api/runs')).runs, downloads()]).toEqual([[], []]);
  expect((await api.post('/api/backfills', { ...MAY, name: 'may' })).run).toMatchObject({
    name: 'may',
    found: 2,
  });
  await api.reaches('may', 'done');
  for (const [body, error] of [
    [{ ...MAY, tickers: ['ZZNO'] }, 'the SEC lists no ZZNO'],
    [{ ...MAY, from: '2024-06-01' }, 'first date is after'],
    [{ ...MAY, to: '2024-02-30' }, 'to:'],
    [{ from: MAY.from }, 'give tickers'],
    [{ ...MAY, to: '2024-05-30', name: 'may' }, 'belongs to a run with other inputs'],
  ])
    expect(await api.post('/api/backfills', body)).toEqual({
      status: 400,
      error: expect.stringContaining(error),
    });
  expect((await api.post('/api/runs/june/pause')).status).toBe(404);
}

async function takesDisclosures(api, { server }) {
  const [first, second] = releases(2);
  const body = {
    name: 'own',
    rows: [
      { ...first, ticker: 'zzq.b' },
      { ...second, released_at: 'soon' },
    ],
    submissions: [submissionText(filing(7, 1, '20240603070000', { coverTicker: 'ZZQC' }))],
  };
  const problems = [{ origin: 'rows:2', problem: expect.stringContaining('released_at') }];
  expect(await api.post('/api/disclosures', { ...body, dry_run: true })).toMatchObject({
    estimate: { calls: 6 },
    problems,
  });

  server.behave = () => until(() => !server.behave).then(() => undefined);
  expect(await api.post('/api/disclosures', body)).toMatchObject({
    run: { found: 3, excluded: 1 },
    problems,
  });
  await api.post('/api/runs/own/pause');
  expect((await api.post('/api/disclosures', body)).run).toMatchObject({
    name: 'own',
    found: 3,
    state: 'paused',
  });
  server.behave = undefined;
  await api.post('/api/runs/own/resume');
  await api.reaches('own', 'done');
  expect(server.callCount).toBe(12);

  for (const [bad, error] of [
    [{ rows: [{ ticker: 'ZZQA' }] }, /^no disclosure could be read; rows:1: /],
    [{ submissions: ['Revenue rose.'] }, /submission 1 has no EDGAR header/],
    [{ rows: releases(10_001) }, /rows: .*10000/],
  ])
    expect(await api.post('/api/disclosures', bad)).toEqual({
      status: 400,
      error: expect.stringMatching(error),
    });
}

async function predictsLive(api, { command }) {
  const rows = withWeeklyReturns(releases(60, 100), '2022-01-04');
  await api.post('/api/disclosures', { name: 'history', rows });
  await api.reaches('history', 'done');
  expect((await command('train', 'history')).code).toBe(0);
  expect(await api.post('/api/aggregators/9/promote')).toMatchObject({ status: 404 });
  expect(await api.post('/api/aggregators/2/promote')).toMatchObject({ status: 200, in_service: 2 });
  expect((await api.get('/api/aggregators')).aggregators).toMatchObject([
    { version: 2, promoted: true, target: 'tradable' },
    { version: 1, promoted: false, target: 'reaction' },
  ]);

  const [fresh, stale] = releases(2, 200);
  const early = { ...fresh, id: 'early', released_at: '2090-01-05T07:00:00-05:00' };
  const refusal = expect.stringContaining('2090-01-05T07:00:00-05:00, is in the future');
  expect(await api.post('/api/disclosures', { live: true, rows: [early] })).toMatchObject({
    status: 400,
    error: refusal,
  });
  const body = { live: true, rows: [{ ...fresh, released_at: new Date().toISOString() }, stale, early] };
  const { run, problems } = await api.post('/api/disclosures', body);
  expect(problems).toMatchObject([{ origin: 'rows:3', problem: refusal }]);
  await api.reaches(run.name, 'done');
  expect((await api.get(`/api/predictions?run=${run.name}&aggregator=2`)).predictions).toMatchObject([
    {
      id: fresh.id,
      sample: 'live',
      flags: [],
      target: 'tradable',
      aggregator: 2,
      probability: expect.any(Number),
    },
    { id: stale.id, sample: 'later', flags: ['late'] },
  ]);
  expect(await api.post('/api/aggregators/rollback')).toEqual({
    status: 200,
    in_service: null,
    warnings: [],
  });
  expect((await api.post('/api/disclosures', body)).run.name).toBe(run.name);
}

async function pagesPredictions(api) {
  const list = async (query) => (await api.get(`/api/predictions?${query}`)).predictions;
  const walk = async (path, name) => {
    const rows = [];
    for (let cursor = ''; cursor !== null; ) {
      const page = await api.get(path + (cursor && `&cursor=${cursor}`));
      rows.push(...page[name]);
      cursor = page.next_cursor;
    }
    return rows;
  };
  await api.post('/api/backfills', { ...MAY, name: 'again' });
  await api.reaches('again', 'done');
  const all = await list('limit=500');
  // 66 votes, 60 by the run's own aggregator, and 60 and 2 by the trained one. The filings that two runs share count once.
  expect(all).toHaveLength(188);
  expect(await walk('/api/predictions?limit=7', 'predictions')).toEqual(all);
  const times = column(all, 'released_at').map(Date.parse);
  expect(times).toEqual(times.toSorted((a, b) => b - a));
  expect(column(await walk('/api/runs?limit=2', 'runs'), 'name')).toEqual([
    'again',
    'live-1',
    'history',
    'own',
    'may',
  ]);

  const vote = {
    method: 'confidence_vote',
    aggregator: null,
    probability: null,
    target: 'reaction',
    sample: 'later',
  };
  expect(await list('run=again')).toMatchObject([vote, vote]);
  expect(await list('sample=train')).toHaveLength(72);
  expect(column(await list('sample=live'), 'id')).toEqual(['release-200']);
  expect(await list('aggregator=vote')).toHaveLength(66);
  expect(column(await list('ticker=ZZQ-B'), 'id')).toEqual(['release-0']);
  expect(await list('id=0000000007-24-000001')).toMatchObject([{ ticker: 'ZZQC', run: 'own' }]);
  expect(column(await list('from=2024-05-01&to=2024-05-01'), 'released_at')).toEqual([
    '2024-05-01T16:20:00-04:00',
  ]);
  for (const query of ['cursor=nonsense', 'limit=501', 'tiker=ZZQA', 'id=%00', 'aggregator=99999999999'])
    expect((await api.get(`/api/predictions?${query}`)).status, query).toBe(400);
}

async function holdsTheScheduler(api, { folder }) {
  writeFileSync(join(folder, 'inbox', 'new.jsonl'), JSON.stringify(releases(1, 300)[0]));
  await until(async () => (await api.get('/api/rounds')).rounds.some(({ signalled }) => signalled === 1));
}

async function showsPages(api) {
  const text = async (path) => (await api.send(path)).body.text();
  const download = async (query) => parseCsv(await text(`/verdicts.csv?${query}`));
  const first = await text('/?run=history');
  const second = await text(/rel="next" href="([^"]+)"/.exec(first)[1].replaceAll('&amp;', '&'));
  expect([first, second].map((page) => page.match(/<tbody>/g).length)).toEqual([50, 10]);
  // The newest run is a live one, and the round came after the rollback.
  expect(column(await download(''), 'aggregator').sort()).toEqual(['', '2', '2']);
  const { predictions } = await api.get('/api/predictions?run=live-1&aggregator=2');
  expect(await download('run=live-1')).toMatchObject(
    predictions.map(({ id, probability, sample }) => ({ id, probability: String(probability), sample })),
  );
  expect(column(await download('run=history&q=NUMBER+15'), 'id')).toEqual(
    column(releases(10, 150), 'id').reverse(),
  );
  expect(await text('/backfills')).toMatch(/href="\/runs\/folder-/);

  const chosen = 'run=history&live=yes';
  await until(async () => (await text(`/evaluation?${chosen}`)).includes('id="verdict"'));
  expect(JSON.parse(await text(`/evaluation/evaluation.json?${chosen}`))).toMatchObject({
    split: { train: 36 },
    rows: { scored: 63 },
  });
  await api.send(`/evaluation/again?${chosen}`, { method: 'POST' });
  for (const [path, status] of [
    ['/?ticker=a:b', 400],
    ['/?tiker=ZZQA', 400],
    ['/?cursor=nonsense', 400],
    ['/?q=%00(', 200],
    ['/runs/june', 404],
    ['/runs/own/1', 404],
    ['/runs/own/99999999999', 400],
    [`/evaluation/other.json?${chosen}`, 404],
  ]) {
    const { statusCode, body } = await api.send(path);
    expect([statusCode, await body.text()], path).toEqual([status, expect.stringContaining('<h1>')]);
  }
}

async function matchesItsDocument(api) {
  const { paths, components } = JSON.parse(
    JSON.stringify(await api.get('/api/openapi.json')).replaceAll('#/components/schemas/', '#/$defs/'),
  );
  const readable = Object.keys(paths).filter((path) => paths[path].get);
  expect(readable).toHaveLength(7);
  for (const path of readable) {
    const { schema } = paths[path].get.responses[200].content['application/json'];
    const reply = await (await api.send(path.replace('{name}', 'may'))).body.json();
    expect(
      z.fromJSONSchema({ ...schema, $defs: components.schemas }).safeParse(reply).error,
      path,
    ).toBeUndefined();
  }
  expect(paths['/api/backfills'].post.requestBody.content['application/json'].schema).toMatchObject({
    required: ['from'],
    additionalProperties: false,
  });
}
