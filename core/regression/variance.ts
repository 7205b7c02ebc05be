import { dot, type Grouping, groupingOf, sumOf, totalsBy } from '../vectors.ts';

const DAY_MS = 86_400_000;
const CALENDAR_DAYS_PER_TRADING_DAY = 365.25 / 252;
/** The sample gets one wave for each stretch of this many windows. Faster waves would miss part of the overlap. */
const WINDOWS_PER_WAVE = 3;
const MOST_WAVES = 60;

export interface Clusters {
  ticker: Grouping;
  date: Grouping;
  both: Grouping;
}

export function clustersOf(tickers: string[], dates: string[]): Clusters {
  const [ticker, date] = [groupingOf(tickers), groupingOf(dates)];
  const pairs = Array.from(ticker.ofRow, (firm, row) => firm * date.count + (date.ofRow[row] as number));
  return { ticker, date, both: groupingOf(pairs) };
}

/** `errors` holds what each row adds to the error of one estimate. The factor (N-1)/(N-K) is left to the caller. */
export function twoWayVariance({ ticker, date, both }: Clusters, errors: Float64Array): number {
  return oneWayVariance(ticker, errors) + oneWayVariance(date, errors) - oneWayVariance(both, errors);
}

function oneWayVariance(groups: Grouping, errors: Float64Array): number {
  const totals = totalsBy(groups, errors);
  return (dot(totals, totals) * groups.count) / (groups.count - 1);
}

/** How many equal clusters would spread an estimate's weight as these do. */
export function effectiveCount(groups: Grouping, weights: Float64Array): number {
  const shares = sharesBy(groups, weights);
  return 1 / dot(shares, shares);
}

function sharesBy(groups: Grouping, weights: Float64Array): Float64Array {
  const whole = dot(weights, weights);
  return totalsBy(
    groups,
    weights.map((weight) => weight ** 2 / whole),
  );
}

/** As `effectiveCount`, of the stretches of time that the waves tell apart. Evenly spread, it is one more than they. */
export function effectiveStretches({ date }: Clusters, waves: Float64Array[], weights: Float64Array): number {
  const shares = sharesBy(date, weights);
  return (waves.length + 1) / waves.reduce((sum, wave) => sum + dot(wave, shares) ** 2, 1);
}

/** Cosines of 1, 2, 3... half-turns over the sample's period, each with a value for every date's cluster. */
export function wavesOver(dates: string[], windowDays: number): Float64Array[] {
  const window = windowDays * CALENDAR_DAYS_PER_TRADING_DAY;
  const days = [...new Set(dates)].map((date) => Date.parse(date) / DAY_MS);
  const times = new Map<number, number>();
  let [time, last] = [0, Math.min(...days)];
  for (const day of days.toSorted((a, b) => a - b)) {
    // A gap in the sample holds no evidence, however long it is.
    time += Math.min(day - last, WINDOWS_PER_WAVE * window);
    times.set(day, time);
    last = day;
  }
  const period = time + 1;
  const places = Float64Array.from(days, (day) => ((times.get(day) as number) + 0.5) / period);
  const length = Math.min(Math.floor(period / window / WINDOWS_PER_WAVE), MOST_WAVES);
  return Array.from({ length }, (_, at) =>
    places.map((place) => Math.SQRT2 * Math.cos(Math.PI * (at + 1) * place)),
  );
}

/**
 * As `twoWayVariance`, for an outcome that nearby dates share. The dates' part is the mean square of the errors along
 * each wave (the equal-weighted cosine estimator), less the firms' own, which the tickers' part already holds.
 */
export function overlapVariance(
  { ticker, date }: Clusters,
  waves: Float64Array[],
  errors: Float64Array,
): number {
  let across = 0;
  const along = new Float64Array(errors.length);
  for (const wave of waves) {
    for (let row = 0; row < along.length; row++)
      along[row] = (errors[row] as number) * (wave[date.ofRow[row] as number] as number);
    const firms = totalsBy(ticker, along);
    across += sumOf(firms) ** 2 - dot(firms, firms);
  }
  return oneWayVariance(ticker, errors) + across / waves.length;
}
