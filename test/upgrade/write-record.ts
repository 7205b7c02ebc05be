// Has the released version write the record that test/apps/upgrade.test.ts opens. `make-record` runs it.
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { startTribunal } from '../support/cli.ts';
import { filing, installation, until } from '../support/installation.ts';
import { saying } from '../support/model-server.ts';
import { barsFrom } from '../support/price-server.ts';
import { asked, FOLDER, RECORD, releaseText, runKey, writeFiles } from './record.ts';

const MAIN = join(process.env.RELEASED_CHECKOUT, 'dist/apps/cli/main.js');

const COMMANDS = {
  'run-1': ['run', 'finished.jsonl', '--prices', 'prices.csv', '--out', 'out'],
  'run-2': ['run', 'violation.jsonl', '--prices', 'prices.csv', '--out', 'out'],
  files: ['backfill', 'files.jsonl', '--name', 'files'],
  filings: [
    'backfill',
    '--tickers',
    'ZZQA',
    '--from',
    '2024-05-01',
    '--to',
    '2024-05-31',
    '--name',
    'filings',
    '--price-provider',
    'none',
  ],
  round: ['scheduler', '--watch-folder', 'inbox', '--settle', '0.1', '--once', 'pre-open'],
};
const days = barsFrom('2021-01-04', Array(760).fill(0)).map(({ date }) => date);

function rows(series, count) {
  const row = (at) => ({
    id: `${series}-${at}`,
    ticker: 'ZZQA',
    released_at: `${days[1 + at * 8]} 07:00 ET`,
    text: releaseText(series, at),
  });
  return Array.from({ length: count }, (_, at) => `${JSON.stringify(row(at))}\n`).join('');
}

const prices = (ticker, step) =>
  days
    .map((date, at) => `${ticker},${date},${100 + ((at * 3) % 7)},${100.5 + ((at * step) % 11)}\n`)
    .join('');

const FILES = {
  'finished.jsonl': rows('finished', 90),
  'violation.jsonl': rows('violation', 4),
  'files.jsonl': rows('files', 9),
  'inbox/first.jsonl': rows('live', 2),
  'prices.csv': `ticker,date,open,close\n${prices('ZZQA', 7)}${prices('SPY', 5)}`,
};
const EDGAR = {
  firms: [{ cik: 1, ticker: 'ZZQA' }],
  filings: Array.from({ length: 9 }, (_, at) =>
    filing(1, at, `20240514070${at}00`, { text: releaseText('filings', at) }),
  ),
};

test('the released version writes a record', async () => {
  const behave = ({ prompt }) => (prompt.includes('violation-1,') ? saying('No opinion.') : undefined);
  const site = await installation({ edgar: EDGAR, server: { behave } });
  const { query } = site.database;
  const count = async (from) => (await query(`select from tribunal.${from}`)).length;
  const start = (args) => {
    const started = startTribunal(args, { main: MAIN, env: site.env, cwd: site.folder });
    onTestFinished(() => started.child.kill('SIGKILL'));
    return started;
  };
  async function command(...args) {
    const { code, stdout, stderr } = await start(args).done;
    expect(code, stderr).toBe(0);
    return stdout;
  }
  async function working(roles, work) {
    const worker = start(['worker', ...roles]);
    await until(() => worker.output.stderr.includes('worker ready'));
    const result = await work();
    worker.child.kill('SIGTERM');
    await worker.done;
    return result;
  }
  /** Keeps workers from a stage of each backfill's rows from `position` on, as a long queue would. */
  const holdBack = (stage, position) =>
    query(`update tribunal.tasks set not_before = now() + interval '1 day' where stage ~ '${stage}' and subject in (
      select disclosure from tribunal.members m join tribunal.runs r on r.id = m.run
      where r.kind = 'backfill' and position >= ${position})`);
  const noneDue = (stages) =>
    until(
      async () =>
        (await count(`tasks where stage ~ '${stages}' and not_before < now() + interval '1 hour'`)) === 0,
    );

  writeFiles(site.folder, FILES);
  const reported = {};
  for (const name of ['run-1', 'run-2']) {
    await command(...COMMANDS[name]);
    const evaluation = JSON.parse(await command('report', name, '--json'));
    const [predictions, judgments] = ['predictions', 'judgments'].map((file) =>
      site.csv('results', name, `${file}.csv`),
    );
    reported[name] = { evaluation, predictions, judgments };
  }
  await command('train', 'run-1', '--promote');
  const signal = /The signal is (.+)\.\n/.exec(await working(['all'], () => command(...COMMANDS.round)))[1];
  reported.signal = site.csv(signal);

  for (const name of ['files', 'filings']) await command(...COMMANDS[name]);
  await working(['ingest'], () => noneDue('ingest'));
  await holdBack('preprocess', 6);
  await working(['preprocess'], () => noneDue('preprocess'));
  await holdBack('agent', 3);
  await working(['all'], () => noneDue('.'));
  for (const name of ['files', 'filings']) await command('pause', name);
  await query('update tribunal.tasks set not_before = now()');

  const stages = await query(
    `select split_part(stage, ':', 1) as stage, count(distinct subject)::int from tribunal.tasks group by 1 order by 1`,
  );
  expect(stages).toEqual([
    { stage: 'agent', count: 6 },
    { stage: 'preprocess', count: 6 },
  ]);
  expect(await count(`answers where confidence_source = 'violation'`)).toBe(3);
  const folder = realpathSync(site.folder);
  for (const run of await query(`select * from tribunal.runs where name in ('run-1', 'run-2', 'files')`))
    expect(runKey(run, folder, COMMANDS[run.name][1], FILES)).toBe(run.key);

  const tables = {};
  for (const { name } of await query(
    `select tablename as name from pg_tables where schemaname = 'tribunal' order by 1`,
  )) {
    const [{ json }] = await query(
      `select coalesce(json_agg(t), '[]')::text as json from tribunal.${name} t`,
    );
    tables[name] = json.replaceAll(folder, FOLDER);
  }
  const record = {
    migrations: await query('select hash, created_at from tribunal_migrations.__drizzle_migrations'),
    sequences: await query(
      `select sequencename, last_value from pg_sequences where schemaname = 'tribunal' and last_value > 0`,
    ),
    tables,
    files: FILES,
    edgar: EDGAR,
    commands: COMMANDS,
    answered: [...new Set(asked(site.server))].sort(),
    reported,
  };
  writeFileSync(RECORD, gzipSync(JSON.stringify(record), { level: 9 }));
});
