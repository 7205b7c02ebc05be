import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { releases, withWeeklyReturns } from '../support/desk.ts';
import { installation } from '../support/installation.ts';
import { serve } from '../support/served.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';

const call = (at) => `Operator: Good day, and welcome to the earnings call.
Pim Quillon (CEO): Revenue rose in quarter ${at}.${' Costs fell.'.repeat(at % 4)}
Osk Fennimarsh (Analyst): Is demand ${at % 5 ? 'strong' : 'weak'} this year?
Pim Quillon (CEO): ${at % 2 ? 'Sales fell.' : 'Profit rose.'}`;

/** `surprise` all but gives the return away, so the combined aggregator is chosen. Row 0 is no call. */
const ROWS = withWeeklyReturns(releases(60), '2023-01-03').map((row, at) => ({
  ...row,
  ...(at > 0 && { text: call(at) }),
  cik: 320193,
  gvkey: '001690',
  surprise: (row.return * 100 + (at % 7) / 10).toFixed(2),
  Flags: '=mine',
  notes: at === 1 ? 'x'.repeat(5000) : 'short',
}));

test('tones and a feature train the combined aggregator, and files, API and live rounds agree', async () => {
  const site = await installation();
  const at = (...path) => join(site.folder, ...path);
  delete site.env.TRIBUNAL_NO_FINBERT;
  site.env.TRIBUNAL_FINBERT_MODEL = writeTinyFinbert(at('finbert'));
  site.env.TRIBUNAL_CACHE_DIR = at('cache');
  site.write('rows.jsonl', ROWS);
  writeFileSync(
    at('words.csv'),
    'word,category\nstrong,positive\nrose,positive\nweak,negative\nfell,negative',
  );
  const flags = ['--dictionary', 'words.csv', '--feature', 'surprise', '--name', 'calls', '--out', 'out'];
  const run = await site.command('run', 'rows.jsonl', ...flags);
  expect(run.code, run.stderr).toBe(0);

  const judgments = site.csv('out', 'judgments.csv');
  expect(judgments[0]).toMatchObject({ dictionary_tone_questions: '', finbert_tone_questions: '' });
  expect(judgments[1]).toMatchObject({
    dictionary_tone_remarks: '0',
    dictionary_tone_questions: '1',
    dictionary_tone_answers: '-1',
    finbert_tone_questions: expect.stringMatching(/^(-1|0|1)$/),
    cik: '320193',
    gvkey: '001690',
    Flags_input: "'=mine",
    notes: '',
  });
  expect(judgments.map(({ surprise }) => surprise)).toEqual(ROWS.map(({ surprise }) => surprise));
  const evaluation = JSON.parse(readFileSync(at('out', 'evaluation.json'), 'utf8'));
  expect(evaluation.notices.join()).toContain('Flags as Flags_input');
  expect(evaluation.choice.method).toBe('combined_aggregator');
  expect(evaluation.combined_aggregator.extras).toEqual(
    expect.arrayContaining(['surprise', 'finbert_tone', 'dictionary_tone_questions']),
  );
  const again = await site.command('evaluate', '--judgments', 'out', '--json');
  expect(evaluation).toMatchObject(JSON.parse(again.stdout));

  const predictions = site.csv('out', 'predictions.csv');
  const expected = new Map(predictions.map(({ id, probability }) => [id, Number(probability)]));
  const parts = Object.entries(predictions[7]).filter(([name]) => /^baseline$|_contribution$/.test(name));
  const logOdds = parts.reduce((sum, [, part]) => sum + Number(part), 0);
  expect(1 / (1 + Math.exp(-logOdds))).toBeCloseTo(expected.get('release-7'), 9);
  const stored = (name) =>
    site.database.query(`
      select m.public_id as id, p.probability from tribunal.predictions p join tribunal.members m using (disclosure)
      join tribunal.runs run on run.id = m.run where p.aggregator is not null and run.name like '${name}'`);
  expect(new Map((await stored('calls')).map(({ id, probability }) => [id, probability]))).toEqual(expected);

  // A tone that was stored without its parts gains them in a new run, and stays what it was.
  const tones = () => site.database.query('select text, tone, parts from tribunal.tones order by text');
  const before = await tones();
  await site.database.query('update tribunal.tones set parts = null');
  await site.command('run', 'rows.jsonl', '--name', 'second', '--out', 'second');
  expect(await tones()).toEqual(before);

  // Another word list changes the tables, and not the run's own predictions.
  writeFileSync(at('other.csv'), 'word,category\nweak,positive\nprofit,negative');
  const view = await site.command('report', 'calls', '--dictionary', 'other.csv', '--out', 'view', '--json');
  expect(JSON.parse(view.stdout).notices.join()).toContain('a fit with the given word list');
  expect(site.csv('view', 'predictions.csv')).toEqual(predictions);

  await site.command('promote', '1');
  const fresh = { ...ROWS[7], released_at: '2024-05-02T07:00:00-04:00', return: null, return_date: null };
  mkdirSync(at('inbox'));
  site.write('inbox/new.jsonl', [
    { ...fresh, id: 'whole' },
    { ...fresh, id: 'lacking', ticker: 'ZZQB', surprise: '' },
  ]);
  await site.database.query(
    'delete from tribunal.tones where parts is not null and text in (select hash from tribunal.texts where body like $$%quarter 7.%$$)',
  );
  await site.worker(['preprocess', 'agent', 'aggregate']);
  const round = ['scheduler', '--watch-folder', 'inbox', '--settle', '0.05', '--once', 'nightly'];
  const blocked = await site.command(...round, '--no-finbert', '--signal-wait', '3');
  expect(blocked.stderr).toContain('serves finbert');
  expect(await stored('nightly-%')).toEqual([]);

  const server = await serve(site, ['--with-workers']);
  await server.ready();
  const [{ name }] = await site.database.query(`select name from tribunal.runs where kind = 'live'`);
  await server.reaches(name, 'done');
  expect(await stored(name)).toEqual([{ id: 'whole', probability: expected.get('release-7') }]);
  const listed = (await server.get('/api/predictions?run=calls')).predictions;
  expect(new Map(listed.map(({ id, probability }) => [id, probability]))).toEqual(expected);
  expect(listed[0]).toMatchObject({ cik: 320193, columns: { gvkey: '001690', Flags: '=mine' } });
  const page = await (await server.send('/runs/calls/7')).body.text();
  expect(page).toContain(`P(up) ${expected.get('release-7').toFixed(3)}`);

  const posted = await server.post('/api/disclosures', {
    live: true,
    rows: [{ ...fresh, surprise: 'high' }],
  });
  expect(posted.problems).toMatchObject([{ problem: expect.stringContaining('the column "surprise"') }]);
  await site.command(...round);
  expect(site.csv('signals', `${name}.csv`)).toMatchObject([
    { id: 'whole', probability: String(expected.get('release-7')), round_status: 'incomplete' },
  ]);
  expect(JSON.parse(readFileSync(at('signals', `${name}.json`), 'utf8')).cause).toContain('"surprise"');
});

test('a feature that is unknown or no number is refused before any call', async () => {
  const site = await installation();
  site.write('rows.jsonl', ROWS.slice(0, 2));
  const [unknown, words] = await Promise.all(
    ['suprise', 'notes'].map((feature) => site.command('run', 'rows.jsonl', '--feature', feature)),
  );
  expect(unknown.stderr).toContain('did you mean "surprise"?');
  expect(words.stderr).toContain(
    'rows.jsonl:1: the feature "notes" is "short", which is not plainly one number',
  );
  expect([unknown.code, words.code, site.server.callCount]).toEqual([1, 1, 0]);
});
