import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { returnsOfBars } from '../../../../core/market/daily-returns.ts';
import { PROVIDERS } from '../../../../workers/clients/prices/names.ts';
import { openProvider } from '../../../../workers/clients/prices/provider.ts';
import { memoryGate } from '../../../support/gate.ts';
import { barsFrom, startPriceServer } from '../../../support/price-server.ts';

const { signal } = new AbortController();

async function prices(name, serverOptions, options = {}) {
  const server = await startPriceServer(serverOptions);
  onTestFinished(server.close);
  const gate = memoryGate();
  const provider = openProvider({ name, gate, url: server.url, token: 'test-token', ...options });
  const bars = (ticker, from = '2024-01-01', to = '2024-12-31') => provider.bars(ticker, from, to, signal);
  return { server, gate, bars };
}

const failureOf = (promise) => promise.then(expect.unreachable, (error) => error);
const datesOf = (bars) => bars.map(({ date }) => date);
const percents = (bars) =>
  returnsOfBars(bars).map(({ closeToClose }) => closeToClose && Math.round(closeToClose * 1e4) / 100);

describe.each(PROVIDERS)('%s', (name) => {
  test('a split and a dividend are no loss, and restated history gives the same returns', async () => {
    const days = [
      { date: '2024-05-01', close: 400 },
      { date: '2024-05-02', close: 102, open: 100, split: 4 },
    ];
    const { gate, bars } = await prices(name, { bars: { ONE: days } });
    const before = await bars('ONE');
    expect(percents(before)).toEqual([null, 2]);
    expect(returnsOfBars(before)[1].openToClose).toBeCloseTo(0.02);
    days.push({ date: '2024-05-03', close: 101.02, dividend: 2 });
    const after = await bars('ONE');
    expect(after[0].adjustedClose).toBeLessThan(before[0].adjustedClose);
    expect(percents(after)).toEqual([null, 2, 1]);
    expect(gate.turns).toBe(2);
  });

  test('both ends are included, across a change of the clocks', async () => {
    const { bars } = await prices(name, { bars: { ONE: barsFrom('2024-03-07', [1, 2, 3, 4]) } });
    expect(datesOf(await bars('ONE', '2024-03-08', '2024-03-11'))).toEqual(['2024-03-08', '2024-03-11']);
  });

  test.each([
    ['2024-05-02T11:00:00-04:00', '2024-05-01'],
    ['2024-05-02T19:59:00-04:00', '2024-05-01'],
    ['2024-05-02T20:00:00-04:00', '2024-05-02'],
  ])('at %s the last bar is that of %s', async (time, last) => {
    const server = { bars: { ONE: barsFrom('2024-05-01', [1, 2, 3]) } };
    const { bars } = await prices(name, server, { now: () => Date.parse(time) });
    expect((await bars('ONE')).at(-1).date).toBe(last);
  });

  test('a missing close gives no return, and a holiday or a repeated row spoils none', async () => {
    const days = [...barsFrom('2024-07-01', [50, null, 100, 110]), { date: '2024-07-04', close: 100 }];
    const { bars } = await prices(name, { bars: { ONE: [...days, days[3]] } });
    expect(percents(await bars('ONE'))).toEqual([null, null, 10]);
  });

  test('an unknown ticker is told from a period without prices', async () => {
    const { bars } = await prices(name, { bars: { ONE: barsFrom('2024-05-01', [1]) } });
    expect(await bars('NONE')).toBeNull();
    expect(await bars('ONE', '2020-01-01', '2020-12-31')).toEqual([]);
    expect(await bars('ONE', '2024-06-01', '2024-06-30')).toEqual([]);
  });

  test("a ticker takes the provider's spelling, and stays text", async () => {
    const { server, bars } = await prices(name, {});
    for (const ticker of ['duo.b', 'DUO/B', '^IDX', 'A&B=?#%', '..']) await bars(ticker);
    expect(server.requests.map(({ ticker }) => ticker)).toEqual(['DUO-B', 'DUO-B', '^IDX', 'A&B=?#%', '-']);
  });

  test.each([{ body: '' }, { body: '<title>Sorry</title>' }, { body: {} }, { status: 404 }, { status: 502 }])(
    '%j is worth another try, and is no unknown ticker',
    async (reply) => {
      const { bars } = await prices(name, { behave: () => reply });
      expect((await failureOf(bars('ONE'))).name).toBe('Error');
    },
  );

  test('a 429 pauses the gate for as long as it asks', async () => {
    const { gate, bars } = await prices(name, {
      behave: () => ({ status: 429, headers: { 'retry-after': '7' } }),
    });
    expect(await failureOf(bars('ONE'))).toMatchObject({ name: 'OutageError', retryAfterMs: 7000 });
    expect(gate.pauses).toMatchObject([{ ms: 7000 }]);
  });
});

test("Tiingo's spent allowance is an outage, though it comes with status 200", async () => {
  const body = 'You have run over your 500 symbol look up for this month.';
  const { gate, bars } = await prices('tiingo', { behave: () => ({ body }) });
  expect((await failureOf(bars('ONE'))).name).toBe('OutageError');
  expect(gate.pauses).toMatchObject([{ cause: expect.stringContaining('500 symbol') }]);
});

test.each([undefined, ' ', 'secret\nvalue'])(
  'Tiingo refuses the token %j before any request',
  async (token) => {
    const failure = await failureOf(prices('tiingo', {}, { token }));
    expect(failure).toMatchObject({ name: 'InputError', message: expect.stringContaining('--tiingo-token') });
    expect(failure.message).not.toContain('secret');
  },
);

test('a wrong token is an outage, and is in no address or message, even if the server repeats it', async () => {
  const { server, gate, bars } = await prices('tiingo', {}, { token: 'secret-value' });
  const failures = [await failureOf(bars('ONE'))];
  expect(failures[0]).toMatchObject({
    name: 'OutageError',
    message: expect.stringContaining('--tiingo-token'),
  });
  for (const status of [401, 500, 429]) {
    server.behave = ({ headers }) => ({ status, body: { detail: `Bad header ${headers.authorization}` } });
    failures.push(await failureOf(bars('ONE')));
  }
  expect(inspect([failures, gate.pauses, server.requests.map(({ url }) => url)])).not.toContain(
    'secret-value',
  );
});

test('Yahoo is never sent the token', async () => {
  const { server, bars } = await prices('yahoo', {});
  await bars('ONE');
  expect(JSON.stringify(server.requests)).not.toContain('test-token');
});
