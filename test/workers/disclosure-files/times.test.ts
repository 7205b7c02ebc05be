import { expect, test } from 'vitest';
import { filingText, readFiles } from '../../support/input-files.ts';

const read = (times, flags) =>
  readFiles({ 'a.csv': ['ticker,released_at,text', ...times.map((time) => `ZZQA,"${time}",Hello.`)] }, flags);
const timesOf = async (...args) => (await read(...args)).disclosures.map(({ time }) => time.slice(0, 16));

test.each([
  ['2024-05-14T16:05:00-04:00', []],
  ['2024-05-14T20:05:00.000Z', []],
  ['2024-05-14 20:05:00+00', []],
  ['2024-05-14 22:05 +0200', []],
  ['2024-05-14 13:05 PT', []],
  ['2024-05-14 21:05 Europe/London', []],
  ['May 14, 2024 4:05 p.m. EST', []],
  ['Tue, 14 May 2024 20:05:00 GMT', []],
  ['1715717100', []],
  ['1715717100000', []],
  ['2024-05-14 16:05', ['zone_assumed']],
  ['2024/5/14 16:05:00', ['zone_assumed']],
  ['20240514160500', ['zone_assumed']],
  ['5/14/24 4:05 PM', ['zone_assumed']],
  ['14.05.2024 16:05', ['zone_assumed']],
  ['14MAY2024:16:05:00', ['zone_assumed']],
  ['14th of May 2024 at 4:05pm', ['zone_assumed']],
  ['45426.670138889', ['zone_assumed']],
])('%s is 16:05 in New York', async (written, flags) => {
  expect((await read([written])).disclosures).toMatchObject([{ time: '2024-05-14T16:05:00-04:00', flags }]);
});

test.each(['2024-02-30', '2024-05-14 25:00', '2024-05-14 16:05 XYZ', 'Q2 2024', '2024'])(
  '%s is refused',
  async (written) => {
    expect((await read([written])).problems).toEqual([expect.stringContaining(`"${written}" is not a date`)]);
  },
);

test('a date alone, or with midnight, is the end of that day', async () => {
  for (const written of [
    '2024-05-14',
    '20240514',
    '14-May-24',
    '2024-05-14T00:00:00Z',
    '2024-05-14T04:00Z',
  ]) {
    expect((await read([written])).disclosures, written).toMatchObject([
      { time: '2024-05-14T23:59:59-04:00', flags: ['date_only'] },
    ]);
  }
});

test.each([
  ['timestamp_utc', '2024-05-14 20:05'],
  ['Date (PT)', '2024-05-14 13:05'],
  ['publishedAtGMT', '2024-05-14 20:05'],
  ['date,Time (CET)', '2024-05-14,22:05'],
  ['mostimportantdateutc,mostimportanttimeutc', '2024-05-14,20:05:00'],
  ['date_utc', '2024-05-14 16:05-04:00'],
])('the header %s names the zone of cells that name none', async (header, cells) => {
  const files = { 'a.csv': [`ticker,${header},text`, `ZZQA,${cells},Hello.`] };
  expect((await readFiles(files, { timeZone: 'Asia/Tokyo' })).disclosures).toMatchObject([
    { time: '2024-05-14T16:05:00-04:00', flags: [] },
  ]);
});

test('a count of seconds is not taken for a time or a date', async () => {
  expect((await readFiles({ 'a.csv': ['ticker,date,time,text', 'A,2024-05-14,61200,x'] })).problems).toEqual([
    expect.stringContaining('time "61200" is not a time of day'),
  ]);
});

test("a report_date is a call's day, but a filing's only if the user says so", async () => {
  const files = {
    'a.csv': ['ticker,report_date,text', 'A,2024-03-31,Sales rose.', 'B,2024-05-14,Operator: Good day.'],
    'b.txt': 'Sales fell.',
    'manifest.csv': ['file,report_date', 'b.txt,2024-03-31'],
  };
  const doubt = expect.stringMatching(
    /report_date "2024-03-31" may belong to the period.*--column released_at=report_date/,
  );
  expect(await readFiles(files)).toMatchObject({ disclosures: [{ ticker: 'B' }], problems: [doubt, doubt] });
  expect((await readFiles(files, { column: ['released_at=report_date'] })).disclosures).toHaveLength(3);
});

test('03/04/2024 is settled by a later row or by the flag, and never guessed', async () => {
  expect((await timesOf(['03/04/2024', '25/04/2024']))[0]).toBe('2024-04-03T23:59');
  expect((await timesOf(['03/04/2024', '04/25/2024']))[0]).toBe('2024-03-04T23:59');
  expect(await timesOf(['03/04/2024'], { dateOrder: 'dmy' })).toEqual(['2024-04-03T23:59']);
  for (const others of [[], ['25/04/2024', '04/25/2024']]) {
    expect((await read(['03/04/2024', ...others])).problems).toEqual([
      'a.csv:2: released_at "03/04/2024" can be 2024-03-04 or 2024-04-03; say which with --date-order mdy or --date-order dmy',
    ]);
  }
});

test('the time and the zone may have columns of their own, or the zone a flag', async () => {
  const rows = ['ticker,date,time,tz,text', 'A,2024-05-14,4:05 PM,,x', 'A,2024-05-14,20:05,UTC,y'];
  const { disclosures } = await readFiles({ 'a.csv': rows });
  expect(disclosures.map(({ time }) => time)).toEqual(Array(2).fill('2024-05-14T16:05:00-04:00'));
  expect(await timesOf(['2024-05-14 20:05'], { timeZone: 'UTC' })).toEqual(['2024-05-14T16:05']);
  await expect(read([], { timeZone: 'Mars' })).rejects.toThrow('--time-zone Mars is no time zone');
});

test("a filing's time is its header's, whatever a list of filings says", async () => {
  const { disclosures, problems } = await readFiles({
    'a.txt': filingText({ serial: 1, accepted: '20240502162000' }),
    'b.txt': filingText({ serial: 2, accepted: '20240502162000' }),
    'manifest.csv': ['file,released_at', 'a.txt,2024-05-02T16:20:00Z', 'b.txt,2024-05-02T20:20:00Z'],
  });
  expect(problems).toEqual([]);
  expect(disclosures.map(({ time }) => time)).toEqual(Array(2).fill('2024-05-02T16:20:00-04:00'));
});

test("a manifest may be the SEC's own list, whose times a filing does not need", async () => {
  const { disclosures, problems } = await readFiles({
    'a.txt': filingText({}),
    'b.txt': 'A text that has no header.',
    'manifest.csv': [
      'file,acceptanceDateTime',
      'a.txt,2024-05-02T16:20:00.000Z',
      'b.txt,2024-05-02T16:20:00Z',
    ],
  });
  expect(disclosures).toMatchObject([{ time: '2024-05-02T16:20:00-04:00' }]);
  expect(problems).toEqual([expect.stringMatching(/^b.txt: manifest.csv:3: .*may be UTC or New York's/)]);
});

test("the SEC's acceptanceDateTime is not trusted to be UTC until the user says so", async () => {
  const files = { 'a.csv': ['ticker,acceptanceDateTime,text', 'ZZQA,2024-05-02T20:20:00.000Z,Hello.'] };
  expect((await readFiles(files)).problems[0]).toContain('--column released_at=acceptanceDateTime');
  const { disclosures } = await readFiles(files, { column: ['released_at=acceptanceDateTime'] });
  expect(disclosures[0].time).toBe('2024-05-02T16:20:00-04:00');
});

test('a header with no acceptance time gives the end of its filing date', async () => {
  expect((await readFiles({ 'a.txt': filingText({ accepted: null }) })).disclosures).toMatchObject([
    { time: '2024-05-03T23:59:59-04:00', flags: ['date_only'] },
  ]);
});

test.each([
  ['time', '1899-12-30 16:05:00'],
  ['time', '1900-01-01 16:05:00'],
  ['time', '1970-01-01T20:05:00Z'],
  ['time', '16:05 PM'],
  ['Time (Pacific)', '13:05'],
  ['time_cdt', '15:05'],
  ['time,utc_offset', '13:05,-07:00'],
])('beside a date, %s with %s is 16:05 in New York on that day', async (headers, cells) => {
  const { disclosures } = await readFiles({
    'a.csv': [`ticker,date,${headers},text`, `ZZQA,2024-05-14,${cells},Hello.`],
  });
  expect(disclosures).toMatchObject([{ time: '2024-05-14T16:05:00-04:00' }]);
});
