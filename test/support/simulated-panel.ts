import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { nextTradingDay } from '../../core/market/calendar.ts';
import { parseFormula } from '../../core/regression/formula.ts';
import { regress } from '../../core/regression/regress.ts';

const QUARTER = 63;
const tradingDays = ['2012-01-03'];

/** Fits a formula to rows that are plain objects. */
export function fitted(formula, rows, windowDays) {
  const data = {
    numbers: (name) => rows.map((row) => row[name] ?? Number.NaN),
    labels: (name) => rows.map((row) => row[name] ?? null),
  };
  return regress(parseFormula(formula), data, windowDays);
}

/**
 * Firms that report each quarter, with a score that tells nothing of the `window` days' return. Their returns share
 * the market's shocks and a slow drift. A score persists within its firm, and `mood` of it is a slow part that all share.
 */
export function simulatedPanel({ seed = 1, firms = 40, years = 6, window = 60, mood = 0 } = {}) {
  const generator = mersenne(seed);
  const uniform = () => uniformFloat64(generator);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const slow = (length, keeps) => {
    let level = normal();
    return Array.from({ length }, () => {
      level = keeps * level + Math.sqrt(1 - keeps ** 2) * normal();
      return level;
    });
  };
  const days = (years * 4 + 1) * QUARTER + window;
  while (tradingDays.length < days) tradingDays.push(nextTradingDay(tradingDays.at(-1)));
  const moods = slow(days, 0.99);
  const market = [0];
  for (const drift of slow(days, 0.97)) market.push(market.at(-1) + 0.01 * normal() + 0.001 * drift);
  return Array.from({ length: firms }, (_, firm) => {
    const [beta, alpha, lag] = [0.5 + uniform(), 0.02 * normal(), Math.floor(uniform() * 25)];
    return slow(years * 4, 0.8).map((own, quarter) => {
      const day = quarter * QUARTER + lag + Math.floor(uniform() * 10);
      return {
        ticker: `T${firm}`,
        return_date: tradingDays[day],
        year: tradingDays[day].slice(0, 4),
        score: own + mood * moods[day],
        size: normal() + alpha * 50,
        car: alpha + beta * (market[day + window] - market[day]) + 0.015 * Math.sqrt(window) * normal(),
      };
    });
  }).flat();
}

/** The shares of simulations in which the score seems to matter at 5%: by `p`, and by the two-way error alone. */
export function falseClaims(formula, world, simulations) {
  const scores = Array.from(
    { length: simulations },
    (_, seed) => fitted(formula, simulatedPanel({ ...world, seed }), world.window ?? 60).coefficients.score,
  );
  const share = (holds) => scores.filter(holds).length / simulations;
  return {
    tested: share(({ p }) => p !== null),
    claimed: share(({ p }) => p !== null && p < 0.05),
    byTwoWayError: share(
      ({ estimate, standard_error: error }) => error !== null && Math.abs(estimate) > 1.96 * error,
    ),
  };
}
