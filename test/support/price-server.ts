import { nextTradingDay } from '../../core/market/calendar.ts';
import { instantAt, NEW_YORK } from '../../core/market/time.ts';
import { startLoggingServer } from './logging-server.ts';

/** A bar for each close, on the trading days from `from` on. */
export function barsFrom(from, closes) {
  let date = new Date(Date.parse(from) - 86_400_000).toISOString().slice(0, 10);
  return closes.map((close) => {
    date = nextTradingDay(date);
    return { date, close };
  });
}

/** Restates history as the providers do: every split and dividend changes all the days before it. */
function restated(bars) {
  let [splits, dividends] = [1, 1];
  const days = bars.toSorted((a, b) => b.date.localeCompare(a.date));
  return days
    .map(({ date, close, open = close, split = 1, dividend = 0 }) => {
      const day = { date, open, close, split, dividend, splits, all: splits * dividends };
      splits /= split;
      if (dividend) dividends *= close / (close + dividend);
      return day;
    })
    .reverse();
}

const times = (price, factor) => (price === null ? null : price * factor);

function yahoo(symbol, bars, { query, headers }) {
  if (!/^Mozilla/.test(headers['user-agent'] ?? '')) return { status: 429, body: 'Edge: Too Many Requests' };
  const refusal = (status, code, description) => ({
    status,
    body: { chart: { result: null, error: { code, description } } },
  });
  if (!bars) return refusal(404, 'Not Found', 'No data found, symbol may be delisted');
  const { period1 = 0, period2 = Number.POSITIVE_INFINITY } = query;
  const all = restated(bars).map((day) => ({ ...day, at: instantAt(day.date, '09:30:00', NEW_YORK) / 1000 }));
  if (all[0]?.at > period2) {
    return refusal(400, 'Bad Request', `Data doesn't exist for startDate = ${period1}, endDate = ${period2}`);
  }
  const days = all.filter(({ at }) => at >= period1 && at < period2);
  const column = (name, factor) => days.map((day) => times(day[name], day[factor]));
  const meta = { symbol, exchangeTimezoneName: NEW_YORK, dataGranularity: '1d' };
  const indicators = {
    quote: [{ open: column('open', 'splits'), close: column('close', 'splits') }],
    adjclose: [{ adjclose: column('close', 'all') }],
  };
  const result = days.length
    ? { meta, timestamp: days.map(({ at }) => at), indicators }
    : { meta, indicators: { quote: [{}], adjclose: [{}] } };
  return { body: { chart: { result: [result], error: null } } };
}

function tiingo(symbol, bars, { query }) {
  if (!bars) return { status: 404, body: { detail: `Error: Ticker '${symbol}' not found` } };
  const days = restated(bars).filter(({ date }) => date >= query.startDate && date <= query.endDate);
  return {
    body: days.map((day) => ({
      date: `${day.date}T00:00:00.000Z`,
      open: day.open,
      close: day.close,
      adjOpen: times(day.open, day.all),
      adjClose: times(day.close, day.all),
      divCash: day.dividend,
      splitFactor: day.split,
    })),
  };
}

/**
 * Yahoo and Tiingo at one address. Every option is also a property of the result, and may be changed.
 *
 * - `bars`: by ticker, `{date, close, open?, split?, dividend?}` at the prices that were traded.
 * - `token`: the one that Tiingo takes.
 * - `behave(request, response)`: may give `{status, headers, body}`. `requests` is the log.
 */
export async function startPriceServer(options = {}) {
  const state = { bars: {}, token: 'test-token', ...options };
  return startLoggingServer(state, (request) => {
    const [, atYahoo, atTiingo] =
      /^\/(?:v8\/finance\/chart\/([^/]+)|tiingo\/daily\/([^/]+)\/prices)$/.exec(request.path) ?? [];
    request.ticker = decodeURIComponent(atYahoo ?? atTiingo ?? '');
    if (atYahoo) return yahoo(request.ticker, state.bars[request.ticker], request);
    if (!atTiingo && request.path !== '/api/test/') return { status: 404, body: '<title>Not Found</title>' };
    if (request.headers.authorization !== `Token ${state.token}`) {
      return { status: 403, body: { detail: 'Invalid token.' } };
    }
    return atTiingo
      ? tiingo(request.ticker, state.bars[request.ticker], request)
      : { body: { message: 'ok' } };
  });
}
