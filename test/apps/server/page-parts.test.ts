import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { phrasePattern } from '../../../apps/operations/results/find-predictions.ts';
import { currentTradingDay } from '../../../apps/operations/results/trading-day.ts';
import { workloadOfRows } from '../../../apps/operations/runs/estimate.ts';
import { openPosted } from '../../../apps/operations/runs/posted-rows.ts';
import { forCallers } from '../../../apps/server/advice.ts';
import { faultsIn } from '../../../apps/server/failures.ts';
import { shownFrom } from '../../../apps/server/pages/disclosure.ts';
import { markedText } from '../../../apps/server/pages/marked-text.ts';
import { signedReturn } from '../../../apps/server/pages/parts.ts';
import { html } from '../../../core/report/page/html.ts';
import { releases } from '../../support/desk.ts';
import { freshDatabase } from '../../support/stores.ts';

test('Postgres and the page find a phrase at the same place, in any case, and never as a pattern', async () => {
  const text =
    'Nestlé’s [net] sales (a+b) rose 5% in \\d “ways” ^.$ 売上 in 2024 – 2025, year‑over\nyear, fell −3 or 4';
  const { query } = await freshDatabase();
  for (const [phrase, at] of [
    ["NESTLÉ'S", 0],
    [' [NET]\n sales (a+b)', 9],
    ['\\d "ways" ^.$ 売上', 38],
    ['2024-2025', 58],
    ['Year-over-year', 71],
    ['year over year,', 71],
    ['-3', 92],
    ['-4', -1],
    ['fell 3', -1],
    ['r.se', -1],
    ['5_', -1],
    ['***=', -1],
  ]) {
    const pattern = phrasePattern(phrase);
    const [{ place }] = await query('select regexp_instr($1, $2) - 1 as place', [text, pattern]);
    expect([place, text.search(new RegExp(pattern, 'u'))], phrase).toEqual([at, at]);
  }
});

test('tones, cuts and matches that overlap are each marked where they lie', () => {
  const piece = (text, positive, negative) => ({ text, probabilities: { positive, neutral: 0.1, negative } });
  const tones = new Map([
    ['Sales rose but costs <rose>.', [piece('Sales rose', 0.8, 0.1), piece('but costs <rose>.', 0.1, 0.8)]],
  ]);
  const marked = markedText('Title\nSales rose but costs <rose>.\nA | 1', {
    tones,
    removed: [[21, 40]],
    pattern: phrasePattern('rose but'),
  });
  expect(html`${marked}`.source.replace(/ (title|dir)="[^"]*"| class=""/g, '').split('\n')).toEqual([
    '<p>Title</p>',
    '<p><span class="tone positive">Sales <mark><span id="match">r</span>ose</mark></span><mark> </mark><span class="tone negative"><mark>but</mark> <i class="cut">costs &lt;rose&gt;.</i></span></p>',
    '<p class="cells unread"><i class="cut">A | 1</i></p>',
    '',
  ]);
});

test('a match is marked across lines, and the cuts of a later stretch keep their places', () => {
  const marked = markedText('year-over\nyear', {
    tones: new Map(),
    removed: [[110, 114]],
    pattern: phrasePattern('over year'),
    from: 100,
  });
  expect(html`${marked}`.source.replace(/<(\w+)[^>]*>/g, '<$1>')).toBe(
    '<p>year-<mark><span>o</span>ver</mark></p>\n<p><i><mark>year</mark></i></p>\n',
  );
});

test('a text that is too long to show is shown from a line before its match', () => {
  const text = `${'A line of filler.\n'.repeat(20_000)}Going concern.`;
  const from = shownFrom(text, phrasePattern('going concern'));
  expect(text.slice(from, from + 250_000)).toMatch(/^A line.*Going concern\.$/s);
  expect([shownFrom(text, phrasePattern('filler')), shownFrom(text, '')]).toEqual([0, 0]);
});

test.each([
  [z.enum(['up', 'down']), 'flat', 'must be up or down'],
  [z.string().max(2), 'long', 'must have at most 2 characters'],
  [z.number().positive(), 0, 'must be more than 0'],
  [z.number(), 'much', 'must be a number'],
  [z.string(), undefined, 'is missing'],
  [z.string().regex(/a/), 'b', 'is not written as it should be'],
  [z.string().regex(/a/, 'must have an a'), 'b', 'must have an a'],
])('a fault in a field is told in plain words (%#)', (schema, field, words) => {
  expect(faultsIn(z.object({ field: schema }).safeParse({ field }).error)).toBe(`field: ${words}`);
});

test.each([
  ['2024-05-31T15:59:00-04:00', '2024-05-31'],
  ['2024-05-31T16:00:00-04:00', '2024-06-03'],
  ['2024-06-01T10:00:00-04:00', '2024-06-03'],
  ['2024-07-03T13:30:00-04:00', '2024-07-05'],
])('at %s the trading day is %s', (now, day) => {
  expect(currentTradingDay(Date.parse(now))).toBe(day);
});

test('an upload is advised of no flag, keeps to its own folder, and has a limit', async () => {
  const row = JSON.stringify(releases(1)[0]);
  const files = await openPosted(
    {
      uploads: [
        ['good.jsonl', row],
        ['dates.csv', 'ticker,released_at,text\nZZQA,03/04/2024,Revenue rose.'],
        ['latin.csv', Buffer.from('ticker,released_at,text\nZZQA,2024-03-04,Café sales rose.', 'latin1')],
        ['notes.csv', 'ticker,date,Remarks\nZZQA,2024-03-04,Revenue rose.'],
        ['sec.csv', 'ticker,acceptanceDateTime,text\nZZQA,2024-03-04T16:00:00.000Z,Revenue rose.'],
      ],
    },
    {},
  );
  const { problems } = await workloadOfRows(files.read(), 100);
  expect(problems.map(({ origin, problem }) => `${origin} ${forCallers(problem)}`)).toEqual([
    expect.stringMatching(/^dates.csv:2 .*; say which with “Date order” mdy or “Date order” dmy$/),
    expect.stringMatching(/^latin.csv.*as in “Encoding” windows-1252$/),
    expect.stringMatching(/^notes.csv.*no column "text".* “Column” text=HEADER/),
    expect.stringMatching(/^sec.csv:2 .*; if it is UTC, pass “Column” released_at=acceptanceDateTime$/),
  ]);
  for (const [names, error] of [
    [['../a.jsonl'], 'plain file name'],
    [['..'], 'plain file name'],
    [['a.jsonl', 'A.jsonl'], 'two files are called'],
  ])
    await expect(openPosted({ uploads: names.map((name) => [name, row]) }, {})).rejects.toThrow(error);
  const many = [['many.jsonl', `${row}\n${'{}\n'.repeat(50_000)}`]];
  await expect(openPosted({ uploads: many }, {})).rejects.toThrow('over 50,000 rows');
});

test('submissions of one name are all read, and an estimate leaves out a repeated id', async () => {
  const folder = new URL('../../../examples/disclosures/', import.meta.url);
  const uploads = readdirSync(folder, { recursive: true })
    .filter((path) => path.endsWith('full-submission.txt'))
    .map((path) => ['full-submission.txt', readFileSync(new URL(path, folder))]);
  expect(uploads.length).toBeGreaterThan(1);
  const sameId = releases(2).map((row) => JSON.stringify({ ...row, id: 'same' }));
  const files = await openPosted({ uploads: [...uploads, ['rows.jsonl', sameId.join('\n')]] }, {});
  expect(await workloadOfRows(files.read(), 100)).toMatchObject({
    problems: [{ origin: 'rows.jsonl:2' }],
    rows: uploads.length + 2,
  });
});

test("a row's own return is shown as it was given, and a phrase may be in quotes", () => {
  expect([signedReturn(2.5, true), signedReturn(0.025, false)].map(({ source }) => source)).toEqual([
    expect.stringContaining('>+2.5<'),
    expect.stringContaining('>+2.50%<'),
  ]);
  expect(phrasePattern(' "revenue rose" ')).toBe(phrasePattern('revenue rose'));
});
