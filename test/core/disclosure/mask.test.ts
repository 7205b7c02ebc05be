import { expect, test } from 'vitest';
import { CLEANER_VERSION, cleanSource } from '../../../core/disclosure/clean.ts';
import { MASK_VERSION, maskFor } from '../../../core/disclosure/mask.ts';
import { readingOf } from '../../../workers/stages/preprocess/preprocess.ts';
import { filingText } from '../../support/input-files.ts';

const RELEASED = Date.parse('2024-05-02T16:20:00-04:00');

function masked(body, format = 'text', releasedAt = RELEASED) {
  const source = { format, body };
  const { text } = cleanSource(source);
  return maskFor(source, text, releasedAt)(text);
}

test.each([
  ['Ended March 31, 2024 and Dec. 31, 2023.', 'Ended [date], [this year] and [date], [last year].'],
  ['On 2nd May 2024, or JUNE 3-4.', 'On [date] [this year], or [date].'],
  ['3/31/24 | 2023-03-31 | 31-Mar-22', '[date] [this year] | [date] [last year] | [date] [year-2]'],
  ["FY25, 4Q22, Q1'24, Q4-2023", 'FY [next year], 4Q [year-2], Q1 [this year], Q4 [last year]'],
  ['Q1FY24 and fiscal 23 and ’26', 'Q1FY [this year] and fiscal [last year] and [year+2]'],
  ['2023-24 and 2024-2026, 2025E', '[last year]-[this year] and [this year]-[year+2], [next year]E'],
  ['Founded in 1976; notes due 2054.', 'Founded in [an earlier year]; notes due [a later year].'],
  ['Audits of 2012 to 2015.', 'Audits of [an earlier year] to [year-9].'],
])('%s is masked', (text, expected) => {
  expect(masked(text)).toBe(expected);
});

test.each([
  'Sales were $2024 million, 2,024 units, 2023.5 tons, 0.2024, €2021 and 2020 employees.',
  'In May 15% more was sold, and in March 12 million shares. We may 5 times ask.',
  'Q1 25% and Q2 23.4 under the Reform Act of 1995, Item 2.02, in 1950 stores. Call 555-010-2024.',
  'The Corporation and a Delaware Corporation met the Parent Company. It is a limited offer.',
])('%s stays', (text) => {
  expect(masked(text)).toBe(text);
});

test("the year is New York's", () => {
  expect(masked('In 2023.', 'text', Date.parse('2023-12-31T21:00:00-05:00'))).toBe('In [this year].');
});

test('a firm is hidden in every spelling, and stays apart from other firms', () => {
  const lines = [
    ['Board Approves Merger With Quillon Mills Ltd.', 'Board Approves Merger With [Firm B].'],
    ['Zeffro Wave Systems, Inc. (“ZWS”) (NYSE: ZFRZ) grew.', '[Firm A] (“[Firm A]”) (NYSE: [ticker]) grew.'],
    ["ZEFFRO's and Zeffro-Wave's ZFRZ shares rose.", "[Firm A]'s and [Firm A]'s [ticker] shares rose."],
    ['ZWS pays Quillon Mills. Systems failed.', '[Firm A] pays [Firm B]. Systems failed.'],
    ['See ir.zeffro.com/news or write to ir@zeffro.com.', 'See [address] or write to [address].'],
  ];
  expect(masked(lines.map(([text]) => text).join('\n')).split('\n')).toEqual(lines.map(([, text]) => text));
});

test.each([
  ['Zeff! Brands, Inc.', 'Zeff! Brands'],
  ['Zeffro & Quillon Cos., Inc.', 'Zeffro & Quillon'],
  ['Zeffro Laboratories.', 'Zeffro'],
  ['Zeffro Products and Chemicals, Inc.', 'Zeffro Products'],
  ['Zeffro de Quillon, Inc.', 'Zeffro'],
])('%s is hidden whole', (name, short) => {
  expect(masked(`${name} (NYSE: ZFRZ) reported. ${short} grew.`)).toMatch(
    /^\[Firm A\]\.? \(NYSE: \[ticker\]\) reported\. \[Firm A\] grew\.$/,
  );
});

test('ordinary words stay, though a name or a ticker is made of them', () => {
  expect(masked('Gravel Supply Corp. (NYSE: IT) digs. Gravel supply fell, as gravel and IT cost more.')).toBe(
    '[Firm A] (NYSE: [ticker]) digs. Gravel supply fell, as gravel and IT cost more.',
  );
});

test("a submission's header and cover give names and tickers that its text does not mark", () => {
  const filing = filingText({ cover: [['Common Stock', 'ZFRZ']] })
    .replace('FIRM 1', 'ZEFFRO COM INC /DE/')
    .replace('</SEC-HEADER>', 'FORMER CONFORMED NAME:\tOLD QUILL CORP\n$&')
    .replace('The plant has reopened.', 'Zeffro, once OldQuill, is Zeffro.com, Inc. and trades as ZFRZ.');
  expect(masked(filing, 'submission')).toContain(
    '[Firm A], once [Firm A], is [Firm A] and trades as [ticker].',
  );
});

test.each(['default', 'paper'])(
  'under the %s profile, it is the masked text that fits the budget',
  async (profile) => {
    const body = `Zeffro Inc. reports.\n${Array.from({ length: 80 }, (_, at) => `Sales rose ${at}% in 2023.`).join('\n')}`;
    const unread = (mask) => ({
      source: { format: 'text', body },
      releasedAt: RELEASED,
      setup: { cleaner: CLEANER_VERSION, mask, profile, budget: body.length },
    });
    const { text, input, cut } = await readingOf(unread(MASK_VERSION), async (part) => part.length);
    expect(text).toBe(body);
    expect(input).toContain('% in [last year].');
    expect(input.length).toBe(cut.tokensAfter);
    expect(input.length).toBeLessThanOrEqual(body.length);
    await expect(readingOf(unread(MASK_VERSION + 1), async () => 1)).rejects.toThrow(/needs masking/);
  },
);

test('time is not quadratic in the number of names, or in the length of a word', () => {
  const names = Array.from({ length: 10_000 }, (_, at) => `Zed${at} Works Inc. met`).join(' ');
  for (const body of [
    names,
    ...['a.', 'A', 'A ', '1', 'NYSE: a, ', 'A-'].map((unit) => unit.repeat(100_000)),
  ]) {
    const { user } = process.cpuUsage();
    maskFor({ format: 'text', body }, body, RELEASED)(body);
    expect(process.cpuUsage().user - user, body.slice(0, 9)).toBeLessThan(5e6);
  }
});
