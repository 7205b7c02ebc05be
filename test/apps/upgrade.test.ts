// The current code on a record that version 0.1.0 wrote. test/upgrade/make-record says how it was made.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/installation.ts';
import { asked, releasedInstallation, releaseText, writeFiles } from '../upgrade/record.ts';

const BACKFILLS = ['files', 'filings'];
const AGENTS = ['guidance', 'performance', 'risk'];

async function opened() {
  const site = await releasedInstallation();
  async function succeed(...args) {
    const { code, stdout, stderr } = await site.command(...args);
    expect(code, stderr).toBe(0);
    return stdout;
  }
  return { ...site, succeed };
}

/** Each backfill has nine rows: three were judged, three only cleaned, and three not even that. */
function expectOnlyTheRestAsked({ server, record }) {
  const all = BACKFILLS.flatMap((name) =>
    Array.from({ length: 9 }, (_, at) => AGENTS.map((agent) => `${name}-${at} ${agent}`)).flat(),
  );
  const rest = all.filter((question) => !record.answered.includes(question));
  expect(rest).toHaveLength(36);
  expect(asked(server).sort()).toEqual(rest.sort());
}

test('finished runs report the same numbers with no model call, even one with a broken reply', async () => {
  const { succeed, csv, server, record } = await opened();
  for (const name of ['run-1', 'run-2']) {
    const { evaluation, predictions, judgments } = record.reported[name];
    const rowsOf = (file) =>
      csv('results', name, file).map((row) => ({ ...row, flags: row.flags.replace(/ ?no_judgment/, '') }));
    expect(JSON.parse(await succeed('report', name, '--json'))).toMatchObject(evaluation);
    expect(rowsOf('predictions.csv')).toMatchObject(predictions);
    expect(rowsOf('judgments.csv')).toMatchObject(judgments);
  }
  expect([server.callCount, server.probes.length]).toEqual([0, 0]);
});

test('the same run again writes the same predictions, and asks about no disclosure', async () => {
  const { succeed, csv, server, record } = await opened();
  await succeed(...record.commands['run-1']);
  expect(csv('out/predictions.csv')).toMatchObject(record.reported['run-1'].predictions);
  expect(asked(server)).toEqual([]);
});

test('a finished run gets no combined aggregator from a word list, even when its command is run again', async () => {
  const { succeed, command, folder, record } = await opened();
  writeFiles(folder, { 'words.csv': 'word,category\nrose,positive\nfell,negative' });
  const reported = JSON.parse(await succeed('report', 'run-1', '--dictionary', 'words.csv', '--json'));
  expect(reported.settings.dictionary_threshold).toBeUndefined();
  expect(reported.combined_aggregator).toBeUndefined();
  expect((await command('report', 'run-1', '--feature', 'size')).stderr).toContain('under a new --name');
  await succeed(...record.commands['run-1'], '--dictionary', 'words.csv');
  const again = JSON.parse(readFileSync(join(folder, 'out', 'evaluation.json'), 'utf8'));
  expect([again.settings, again.baselines]).toEqual([reported.settings, reported.baselines]);
});

test('half-done backfills are resumed and finished by workers, which ask only what is unanswered', async () => {
  const site = await opened();
  await site.worker();
  for (const name of BACKFILLS) await site.succeed('resume', name);
  await until(
    async () => (await site.database.query(`select from tribunal.tasks where state = 'ready'`)).length === 0,
  );
  for (const name of BACKFILLS)
    expect(await site.status(name)).toMatchObject({ state: 'done', found: 9, scored: 9 });
  expectOnlyTheRestAsked(site);
  expect(await site.succeed('report', 'files')).toContain('cleaned by a newer one');
});

test('a stored reply without a label is flagged, and `retry` asks for it alone', async () => {
  const { succeed, csv, server, worker, status } = await opened();
  const flagged = async () => {
    await succeed('report', 'run-2');
    return csv('results', 'run-2', 'predictions.csv').filter(({ flags }) => flags.includes('no_judgment'));
  };
  const [row, ...others] = await flagged();
  const unanswered = AGENTS.filter((agent) => row[`${agent}_confidence`] === '0');
  await worker();
  await succeed('retry', 'run-2');
  await until(async () => (await status('run-2')).state === 'done');
  expect([others, await flagged(), server.callCount]).toEqual([[], [], unanswered.length]);
});

test('the same commands finish half-done backfills, and download and ask nothing twice', async () => {
  const site = await opened();
  await site.worker();
  for (const name of BACKFILLS) {
    await site.succeed(...site.record.commands[name], '--wait');
    expect(site.csv('results', name, 'predictions.csv')).toHaveLength(9);
  }
  expectOnlyTheRestAsked(site);
  expect(site.downloads()).toEqual([]);
});

test('the next live round has only the new row, signalled by the same aggregator', async () => {
  const { succeed, worker, folder, csv, server, record } = await opened();
  const row = {
    id: 'next',
    ticker: 'ZZQA',
    released_at: '2024-05-02 07:00 ET',
    text: releaseText('next', 0),
  };
  writeFiles(folder, { 'inbox/second.jsonl': JSON.stringify(row) });
  await worker();
  const [, signal] = /The signal is (.+)\.\n/.exec(await succeed(...record.commands.round));
  const { aggregator_version, method, threshold, target } = record.reported.signal[0];
  const probability = expect.stringMatching(/^0\.\d+$/);
  expect(csv(signal)).toMatchObject([
    { id: 'next', round_status: 'complete', aggregator_version, method, threshold, target, probability },
  ]);
  expect(readFileSync(join(folder, signal.replace(/csv$/, 'json')), 'utf8')).toContain(
    'cleaned by a newer one',
  );
  expect(asked(server).sort()).toEqual(AGENTS.map((agent) => `next-0 ${agent}`));
});

test('a finished run keeps its own aggregator, and not the one that was trained on it later', async () => {
  const { succeed, database } = await opened();
  const fits = () => database.query('select name, fit from tribunal.runs where fit is not null');
  const versions = async () => JSON.parse(await succeed('aggregators', '--json'));
  const before = await versions();
  expect(before.map(({ target }) => target)).toEqual(['tradable', 'reaction']);
  expect(await fits()).toEqual([{ name: 'run-1', fit: 1 }]);
  await succeed('report', 'run-1');
  expect([await fits(), await versions()]).toEqual([
    [{ name: 'run-1', fit: 1 }],
    [before[0], { ...before[1], fitted_through: '2022-09-12', test_interval: expect.any(Array) }],
  ]);
});
