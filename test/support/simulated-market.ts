import { windowMeasurer } from '../../core/market/abnormal-returns.ts';
import { dateOfDay, dayNumber } from '../../core/market/calendar.ts';
import { planOf } from '../../core/market/event-windows.ts';
import { PAPER_AGENTS, panelOf } from '../../core/panel/panel.ts';
import { scoredRow } from './judged-rows.ts';
import { judgmentOf, seeded } from './simulated-agents.ts';

const QUARTER = 63;
const INDUSTRIES = 5;
const FIRST_DAY = dayNumber('2005-01-03');

/**
 * Quarterly disclosures of firms that share the market and their industry's shocks, with the window as their target.
 * An industry's expected return wanders, keeping `slowness` of itself each day. A firm's tone persists from quarter to
 * quarter, and `herding` of it is its industry's. No tone knows of any shock: only `drift`, a daily return for each
 * unit of tone over days 0 to 20, is a signal. All firms report within `season` days of each quarter.
 */
export function simulatedMarket({
  seed = 1,
  firms = 100,
  quarters = 40,
  window = { from: 1, to: 60 },
  season = QUARTER,
  slowness = 0.95,
  herding = 0.5,
  drift = 0,
}) {
  const { uniform, normal } = seeded(seed);
  const wandering = (length, keeps) => {
    let value = normal();
    return Array.from({ length }, () => {
      value = keeps * value + Math.sqrt(1 - keeps ** 2) * normal();
      return value;
    });
  };
  const days = (quarters + 2) * QUARTER;
  const benchmark = { first: FIRST_DAY, values: new Float64Array(days).map(() => 0.0003 + 0.01 * normal()) };
  const industries = Array.from({ length: INDUSTRIES }, () => ({
    shocks: wandering(days, slowness).map((slow) => 0.0005 * slow + 0.008 * normal()),
    tones: wandering(quarters, 0.9),
  }));
  const measure = windowMeasurer(planOf({ windows: [window] }));

  return Array.from({ length: firms }, (_, firm) => {
    const { shocks, tones } = industries[firm % INDUSTRIES];
    const beta = 0.6 + 0.8 * uniform();
    const values = benchmark.values.map(
      (market, day) => beta * market + shocks[day] + 0.05 * (uniform() - 0.5),
    );
    const events = wandering(quarters, 0.9).map((own, quarter) => ({
      day: 10 + quarter * QUARTER + Math.floor(uniform() * season),
      tone: Math.sqrt(herding) * tones[quarter] + Math.sqrt(1 - herding) * own,
    }));
    for (const { day, tone } of events) for (let on = day; on <= day + 20; on++) values[on] += drift * tone;
    return events.map(({ day, tone }, quarter) => {
      const windows = measure({ day: FIRST_DAY + day, own: { first: FIRST_DAY, values }, benchmark });
      const judgments = panelOf(PAPER_AGENTS, () => {
        const seen = tone + normal() / 2;
        return judgmentOf([seen, normal() / 2, -seen]);
      });
      const returnDate = dateOfDay(FIRST_DAY + day);
      const facts = { id: `${firm}-${quarter}`, ticker: `T${firm}`, returnDate, window, windows };
      return scoredRow(0, judgments, windows.values[0], facts);
    });
  }).flat();
}
