import { dot, line, lineY, type PlotOptions, plot, ruleX, ruleY } from '@observablehq/plot';
// The same library as one file, which loads in a third of the time.
import { parseHTML } from 'linkedom/worker';
import type { AggregatorMethod } from '../../aggregator/aggregator.ts';
import { entriesOf } from '../../collections.ts';
import type { MethodEstimate } from '../../evaluation/estimate.ts';
import type { Evaluation } from '../../evaluation/evaluation.ts';
import { methodName } from '../names.ts';
import { count, counted } from '../numbers.ts';
import { regimeNamesOf } from '../tables.ts';
import { drawing, html, type Markup } from './html.ts';

/** Near a phone's width, so that the lettering is as legible there as in half of a wide page. */
const WIDTH = 420;

/** The style sheet's colours, which follow the reader's light or dark scheme. */
export const COLOURS = {
  main: 'var(--accent)',
  other: 'var(--second)',
  faint: 'var(--faint)',
  fifth1: 'var(--fifth1)',
  fifth2: 'var(--fifth2)',
  fifth3: 'var(--fifth3)',
  fifth4: 'var(--fifth4)',
  fifth5: 'var(--fifth5)',
};
export type ChartSeries = keyof typeof COLOURS;

const AGGREGATOR_SERIES: Record<AggregatorMethod, ChartSeries> = {
  aggregator: 'main',
  probability_aggregator: 'other',
  combined_aggregator: 'faint',
};

export const CHANCE_LINE = { stroke: COLOURS.faint, strokeDasharray: '4 3' };
const BARS = 'Bars are 95% intervals, where there are days enough for one. The dashed line is chance.';
const ACCURACY = { label: 'Balanced accuracy', labelArrow: false, grid: true, nice: true, ticks: 5 } as const;
const DATES = { type: 'utc', label: null, ticks: 5 } as const;

interface Chart {
  title: string;
  legend?: [ChartSeries, string][];
  caption: string;
  options: PlotOptions;
}

interface Mark {
  value: number;
  low: number;
  high: number;
  colour: string;
}

/** The tone baseline's true name can be of any length, so it is left to the tables. */
export function methodsChart(evaluation: Evaluation): Markup | null {
  const marks = entriesOf(evaluation.methods).flatMap(([method, estimate]) =>
    markOf(estimate, method === evaluation.choice?.method ? 'other' : 'faint', {
      name: method === 'finbert' ? 'Tone baseline' : methodName(method),
    }),
  );
  if (marks.length === 0) return null;
  return chart({
    title: `Each method on ${counted(evaluation.split.test, 'test row')}`,
    legend: evaluation.choice ? [['other', 'Chosen on the development rows']] : [],
    caption: BARS,
    options: {
      height: 50 + 20 * marks.length,
      marginTop: 6,
      marginLeft: 150,
      x: ACCURACY,
      y: { label: null, domain: marks.map(({ name }) => name), tickSize: 0 },
      marks: [
        ruleX([0.5], CHANCE_LINE),
        ruleY(marks, { y: 'name', x1: 'low', x2: 'high', stroke: 'colour', strokeWidth: 2 }),
        dot(marks, { y: 'name', x: 'value', fill: 'colour', r: 4 }),
      ],
    },
  });
}

export function regimesChart(evaluation: Evaluation): Markup | null {
  const { methods_by_regime: regimes, aggregator } = evaluation;
  const series = [
    ['other', 'majority_vote'],
    ...(aggregator ? [['main', 'aggregator'] as const] : []),
  ] as const;
  const marks = entriesOf(regimes).flatMap(([regime, estimates]) =>
    series.flatMap(([colour, method]) => {
      const estimate = estimates[method];
      const group = `${regimeNamesOf(evaluation)[regime]}\n${counted(estimate?.n ?? 0, 'row')}`;
      return estimate ? markOf(estimate, colour, { group, method }) : [];
    }),
  );
  if (marks.length === 0) return null;
  return chart({
    title: 'By how far the agents agree',
    legend: series.map(([colour, method]) => [colour, methodName(method)]),
    caption: BARS,
    options: {
      fx: { label: null, axis: 'bottom', domain: [...new Set(marks.map(({ group }) => group))] },
      x: { axis: null, domain: series.map(([, method]) => method), padding: 1.5 },
      y: ACCURACY,
      marks: [
        ruleY([0.5], CHANCE_LINE),
        ruleX(marks, { fx: 'group', x: 'method', y1: 'low', y2: 'high', stroke: 'colour', strokeWidth: 2 }),
        dot(marks, { fx: 'group', x: 'method', y: 'value', fill: 'colour', r: 4 }),
      ],
    },
  });
}

export function calibrationChart({ probabilities, split }: Evaluation): Markup | null {
  const series = entriesOf(probabilities).map(
    ([method]) => [AGGREGATOR_SERIES[method], method] as [ChartSeries, AggregatorMethod],
  );
  const bins = series.flatMap(([colour, method]) =>
    (probabilities[method]?.calibration ?? []).map((bin) => ({ ...bin, colour: COLOURS[colour] })),
  );
  if (bins.length <= series.length) return null;
  const values = bins.flatMap((bin) => [bin.mean_probability, bin.share_up]);
  const domain = [Math.floor(Math.min(...values) * 20) / 20, Math.ceil(Math.max(...values) * 20) / 20];
  const channels = { x: 'mean_probability', y: 'share_up' };
  return chart({
    title: `Calibration on ${counted(split.test, 'test row')}`,
    legend: series.map(([colour, method]) => [colour, methodName(method)]),
    caption: `Each dot is a group of at least ${count(Math.min(...bins.map(({ n }) => n)))} rows. True probabilities would lie near the dashed line.`,
    options: {
      x: { ...ACCURACY, label: 'Predicted probability of up', domain },
      y: { ...ACCURACY, label: 'Share that rose', domain },
      marks: [
        line(domain, { x: (value) => value, y: (value) => value, ...CHANCE_LINE }),
        line(bins, { ...channels, stroke: 'colour', strokeWidth: 1 }),
        dot(bins, { ...channels, fill: 'colour', r: 3.5 }),
      ],
    },
  });
}

export function timeChart({ walk_forward: periods }: Evaluation): Markup | null {
  const marks = periods.flatMap((period) =>
    markOf(period, 'main', {
      date: new Date((Date.parse(period.from) + Date.parse(period.to)) / 2),
      n: period.n,
    }),
  );
  if (marks.length < 2) return null;
  return chart({
    title: 'Over time, walking forward',
    caption: `Each dot is a period of at least ${counted(Math.min(...marks.map(({ n }) => n)), 'row')}. ${BARS}`,
    options: {
      x: { ...DATES, inset: 14 },
      y: ACCURACY,
      marks: [
        ruleY([0.5], CHANCE_LINE),
        ruleX(marks, { x: 'date', y1: 'low', y2: 'high', stroke: 'colour', strokeWidth: 2 }),
        dot(marks, { x: 'date', y: 'value', fill: 'colour', r: 4 }),
      ],
    },
  });
}

export function portfolioChart({ portfolio }: Evaluation): Markup | null {
  if (!portfolio || portfolio.days < 2) return null;
  const x = ({ date }: { date: string }): Date => new Date(date);
  return chart({
    title: `The portfolio over ${counted(portfolio.days, 'trading day')}`,
    legend: [
      ['main', 'After costs'],
      ['other', 'Before costs'],
    ],
    caption: 'A backtest on the test rows. It starts from 1, at the dashed line.',
    options: {
      marginLeft: 48,
      x: DATES,
      y: { ...ACCURACY, label: 'Value at the close' },
      marks: [
        ruleY([1], CHANCE_LINE),
        lineY(portfolio.curve, { x, y: 'gross', stroke: COLOURS.other }),
        lineY(portfolio.curve, { x, y: 'net', stroke: COLOURS.main }),
      ],
    },
  });
}

/** None where there is no figure. Without an interval, the bar has no length. */
function markOf<Place>(
  { balanced_accuracy: value, interval }: MethodEstimate,
  series: ChartSeries,
  place: Place,
): (Mark & Place)[] {
  if (value === null) return [];
  const [low, high] = interval ?? [value, value];
  return [{ value, low, high, colour: COLOURS[series], ...place }];
}

/** A chart as inline SVG. The table beside it has the same figures for those who cannot see it. */
export function chart({ title, legend = [], caption, options }: Chart): Markup {
  const { document } = parseHTML('<html></html>');
  const svg = plot({
    document,
    width: WIDTH,
    height: 280,
    marginTop: 26,
    marginBottom: 40,
    className: 'plot',
    ...options,
  });
  // The page's security policy allows its own style sheet and no other.
  svg.querySelector('style').remove();
  // Plot labels its groups, which ARIA forbids, and the chart as a whole has its name below.
  svg.setAttribute('aria-hidden', 'true');
  const keys = legend.map(([series, name]) => html`<span><span class="${series}">●</span> ${name}</span>`);
  return html`<figure class="card">
<figcaption><b>${title}</b>${keys.length > 0 && html`<span class="legend note">${keys}</span>`}</figcaption>
<div role="img" aria-label="${title}">${drawing(svg)}</div>
<p class="note">${caption}</p>
</figure>\n`;
}
