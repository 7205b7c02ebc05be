import { describe, expect, test } from 'vitest';
import { returnDates, unlessInFuture } from '../../../core/market/returns.ts';
import { parquet, readFiles, workbook } from '../../support/input-files.ts';

const read = (times, flags) =>
  readFiles({ 'a.csv': ['ticker,released_at,text', ...times.map((time) => `ZZQA,"${time}",Hello.`)] }, flags);
const timesOf = async (...args) => (await read(...args)).disclosures.map(({ time }) => time.slice(0, 16));

describe('midnight among real times is a date without a time', () => {
  const EXPECTED = [
    { time: '2024-05-13T10:31:00-04:00' },
    { time: '2024-05-14T23:59:59-04:00', flags: ['date_only'] },
  ];
  const records = (times) => times.map((date) => ({ ticker: 'ZZQA', date, text: 'Hello.' }));

  test.each([
    '2024-05-14 00:00:00',
    '2024-05-14 00:00:00-04:00',
    '2024-05-14 00:00:00 UTC',
    '2024-05-14T04:00:00Z',
    '5/14/2024 12:00 AM',
    '20240514000000',
    '1715644800',
    '1715659200000',
  ])('%s', async (written) => {
    expect((await read(['2024-05-13 10:31', written])).disclosures).toMatchObject(EXPECTED);
  });

  test.each([
    ['a.json', JSON.stringify(records([1715610660000, 1715644800000]))],
    ['a.parquet', parquet(records([new Date('2024-05-13T14:31Z'), new Date('2024-05-14T00:00Z')]))],
    [
      'a.xlsx',
      workbook({
        News: [
          ['ticker', 'date', 'text'],
          ...records([new Date('2024-05-13T10:31Z'), new Date('2024-05-14T00:00Z')]).map(Object.values),
        ],
      }),
    ],
    ['a.csv', ['ticker,date,time,text', 'ZZQA,2024-05-13T04:00Z,10:31,One.', 'ZZQA,2024-05-14,00:00,Two.']],
    ['utc.csv', ['ticker,date_utc,text', 'ZZQA,2024-05-13 14:31,One.', 'ZZQA,2024-05-14 04:00,Two.']],
  ])('in %s', async (name, content) => {
    expect((await readFiles({ [name]: await content })).disclosures).toMatchObject(EXPECTED);
  });

  test('but a minute past it, or 20:00 in New York, is a time', async () => {
    expect(await timesOf(['2024-05-14 00:01', '2024-05-14 20:00-04:00'])).toEqual([
      '2024-05-14T00:01',
      '2024-05-14T20:00',
    ]);
  });
});

describe('a session stands for its last second', () => {
  const SESSIONS = [
    [['bmo', 'BeforeMarket', 'Before Market Open', 'time-pre-market', 'pre_market'], '09:29:59', '14', '14'],
    [['dmh', 'During market hours'], '15:59:59', '14', '15'],
    [
      ['AMC', 'After Market Close', 'post-market', 'time-after-hours', 'after the bell'],
      '23:59:59',
      '15',
      '15',
    ],
    [['time-not-supplied', 'TNS'], '23:59:59', '15', '15'],
  ];

  test.each(SESSIONS)('%s', async (words, time, reaction, tradable) => {
    const rows = (cells) => words.map((word) => `ZZQA,${cells(word)},Hello.`);
    const { disclosures, problems } = await readFiles(
      {
        'a.csv': ['ticker,date,time,text', ...rows((word) => `2024-05-14,${word}`)],
        'b.csv': ['ticker,date,hour,text', ...rows((word) => `2024-05-14 00:00:00,${word}`)],
        'c.csv': ['ticker,date,text', ...rows((word) => `14-May-2024 (${word})`)],
      },
      { timeZone: 'Asia/Tokyo' },
    );
    expect([problems, disclosures.length]).toEqual([[], 3 * words.length]);
    for (const disclosure of disclosures) {
      expect(disclosure.time).toBe(`2024-05-14T${time}-04:00`);
      expect(returnDates(disclosure)).toMatchObject({
        reaction: `2024-05-${reaction}`,
        tradable: `2024-05-${tradable}`,
      });
    }
  });

  test('a real time says more, unless it is earlier than the session allows', async () => {
    const rows = [
      'A,2024-05-14 07:00,bmo,x',
      'A,2024-05-14 16:05,amc,x',
      'A,2024-05-14 12:00,amc,x',
      'A,2024-05-14,7,x',
    ];
    const { disclosures } = await readFiles({ 'a.csv': ['ticker,date,when,text', ...rows] });
    expect(disclosures.map(({ time }) => time.slice(11, 16))).toEqual(['07:00', '16:05', '23:59', '23:59']);
  });

  test('a call before the open is not traded at that open, and live work takes it that morning', async () => {
    const [disclosure] = (await readFiles({ 'a.csv': ['ticker,date,time,transcript', 'A,2024-05-14,bmo,x'] }))
      .disclosures;
    expect(returnDates(disclosure)).toMatchObject({ reaction: '2024-05-14', tradable: '2024-05-15' });
    const found = { origin: 'a.csv:2', disclosure };
    expect(unlessInFuture(found, Date.parse('2024-05-14T07:00-04:00'))).toBe(found);
    expect(unlessInFuture(found, Date.parse('2024-05-13T07:00-04:00')).problem).toContain('in the future');
  });
});
