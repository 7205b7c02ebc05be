import { areaY, lineY, ruleX, ruleY } from '@observablehq/plot';
import type { Curve, Drift, ScoreDrift } from '../../evaluation/drift.ts';
import { count, counted } from '../numbers.ts';
import type { WindowFacts } from '../run-facts.ts';
import { driftTable, modelStatement, scoreName } from '../window-statements.ts';
import { note, statement, table } from './blocks.ts';
import { CHANCE_LINE, type ChartSeries, COLOURS, chart } from './charts.ts';
import { type Content, html, type Markup } from './html.ts';

const BANDS = 'Bands are 95% intervals that allow for overlap, as far as there are days enough for one.';

/** The first score's charts are open, and the others' a click away. */
export function driftSection(drift: Drift, facts: WindowFacts, scored: number): Content {
  const { days, n, scores, left_out } = drift;
  const lead = `${modelStatement(facts)} ${count(n)} of ${counted(scored, 'row')} have one on every day from ${days[0]} to ${days.at(-1)}, and only those are shown.`;
  const figures = driftTable(drift);
  return [
    statement({ text: lead }),
    scores.map((score, at) => {
      const charts = html`<div class="pair">${fifthsChart(days, score)}${differenceChart(days, score)}</div>`;
      return html`<details${at === 0 && html` open`}><summary>${scoreName(score)}</summary>${charts}</details>\n`;
    }),
    figures && table(figures),
    left_out.map(note),
  ];
}

function fifthsChart(days: number[], { fifths }: ScoreDrift): Markup {
  const curves = fifths.map((fifth): [ChartSeries, Curve] => [`fifth${fifth.fifth}` as ChartSeries, fifth]);
  const ends = (at: number): string => (at === 0 ? ', lowest' : at === fifths.length - 1 ? ', highest' : '');
  const sizes = fifths.map(({ n }) => count(n)).join(', ');
  return chart({
    title: 'Each fifth of the score',
    legend: curves.map(([series], at) => [series, `${fifths[at]?.fifth}${ends(at)}`]),
    caption: `From the lowest up, the fifths have ${sizes} rows. ${BANDS}`,
    options: plotOf(days, curves),
  });
}

function differenceChart(days: number[], { top_less_bottom }: ScoreDrift): Markup {
  const reading = top_less_bottom.path.at(-1)?.interval
    ? 'A line that goes on rising after it suggests drift, but one whose band includes 0 may be chance.'
    : 'There are too few days for a 95% band to the end, so even a steep line may be chance.';
  return chart({
    title: 'The top fifth less the bottom',
    caption: `Day 0 is the reaction day. ${reading}`,
    options: plotOf(days, [['main', top_less_bottom]]),
  });
}

/** Each curve leaves from 0 at the close before its first day. */
function plotOf(days: number[], curves: [ChartSeries, Curve][]): Parameters<typeof chart>[0]['options'] {
  const start = { mean: 0, interval: [0, 0] };
  const drawn = curves.map(([series, { path }]) => ({
    colour: COLOURS[series],
    points: [start, ...path].map(({ mean, interval }, at) => {
      const [low = Number.NaN, high = Number.NaN] = interval ?? [];
      return { day: (days[0] as number) + at - 1, mean, low, high };
    }),
  }));
  const fillOpacity = curves.length > 1 ? 0.11 : 0.18;
  return {
    marginLeft: 44,
    x: {
      label: 'Trading days from the event',
      labelArrow: false,
      ticks: Math.min(7, days.length),
      tickFormat: 'd',
    },
    y: {
      label: 'Cumulative abnormal return (%)',
      labelArrow: false,
      percent: true,
      grid: true,
      nice: true,
      ticks: 5,
    },
    marks: [
      drawn.map(({ points, colour }) =>
        areaY(points, { x: 'day', y1: 'low', y2: 'high', fill: colour, fillOpacity }),
      ),
      ruleY([0], CHANCE_LINE),
      ruleX([0], CHANCE_LINE),
      drawn.map(({ points, colour }) =>
        lineY(points, { x: 'day', y: 'mean', stroke: colour, strokeWidth: 2 }),
      ),
    ],
  };
}
