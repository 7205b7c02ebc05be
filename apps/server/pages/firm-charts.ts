import { dot, type PlotOptions, ruleX, ruleY, text } from '@observablehq/plot';
import { dateInNewYork } from '../../../core/market/time.ts';
import { answerOf, type Roster, scoreOf } from '../../../core/panel/roster.ts';
import { agentName } from '../../../core/report/names.ts';
import { counted } from '../../../core/report/numbers.ts';
import { CHANCE_LINE, chart } from '../../../core/report/page/charts.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import { hasOwnReturn } from './row-cells.ts';

const PANEL_HEIGHT = 76;
const DAY_MS = 86_400_000;
/** So that the axis of a single release names days, and not hours. */
const MARGIN_DAYS = 3;

/** Each agent has a panel of its own. The rows are the newest first. */
export function scoresChart(rows: PredictedRow[], roster: Roster): Markup {
  const agents = roster.map(({ agent }) => agentName(agent));
  const scores = roster.flatMap((panelist) =>
    rows.flatMap((row) => {
      const score = scoreOf(panelist, answerOf(row, panelist.agent));
      return score === null ? [] : { agent: agentName(panelist.agent), date: dayOf(row), score };
    }),
  );
  const channels = { fy: 'agent', x: 'date', y: 'score' };
  const hasMeasure = roster.some(({ kind }) => kind === 'measure');
  return chart({
    title: "The agents' scores",
    caption: `A score runs from -1, for surely negative, to 1, for surely positive.${hasMeasure ? ' For a question with labels of its own, it runs from 0, for the lowest, to 1.' : ''}`,
    options: {
      ...timeAxis(rows),
      height: 56 + PANEL_HEIGHT * Math.max(agents.length, 3),
      fy: { axis: null, domain: agents, paddingInner: 0.38 },
      y: { label: null, domain: [-1, 1], ticks: [-1, 0, 1], tickFormat: 'd', grid: true },
      marks: [
        ruleY([0], CHANCE_LINE),
        text(agents, { fy: (agent) => agent, frameAnchor: 'top-left', dy: -17, fontWeight: 600 }),
        ruleX(scores, { ...channels, stroke: 'var(--accent)', strokeOpacity: 0.5 }),
        dot(scores, { ...channels, fill: 'var(--accent)', r: 2.5 }),
      ],
    },
  });
}

/** Only returns of the latest one's kind, since others would not share its scale. */
export function returnsChart(rows: PredictedRow[]): Markup {
  const known = rows.filter((row) => row.return !== null);
  const [latest] = known;
  if (!latest)
    return html`<figure class="card"><b>Returns</b><p class="note">None of these disclosures has a return yet.</p></figure>`;
  const [{ target }, ownReturn] = [latest, hasOwnReturn(latest)];
  const drawn = known.filter((row) => row.target === target && hasOwnReturn(row) === ownReturn);
  const marks = drawn.map((row) => ({
    date: dayOf(row),
    value: row.return,
    colour: (row.return as number) > 0 ? 'var(--positive)' : 'var(--negative)',
  }));
  return chart({
    title: ownReturn ? 'The returns, as they were given' : `The ${target} return after each release`,
    caption: `It is known for ${drawn.length} of ${counted(rows.length, 'disclosure')}.`,
    options: {
      ...timeAxis(rows),
      height: 56 + PANEL_HEIGHT * 3,
      y: { label: null, nice: true, grid: true, ticks: 6, tickFormat: ownReturn ? '~g' : '~%' },
      marks: [
        ruleY([0], CHANCE_LINE),
        ruleX(marks, { x: 'date', y1: 0, y2: 'value', stroke: 'colour', strokeWidth: 1.5 }),
        dot(marks, { x: 'date', y: 'value', fill: 'colour', r: 2.5 }),
      ],
    },
  });
}

function dayOf({ releasedAt }: PredictedRow): Date {
  return new Date(dateInNewYork(releasedAt));
}

/** The same in both charts. */
function timeAxis(rows: PredictedRow[]): PlotOptions {
  const edge = (at: number, side: number): Date =>
    new Date(dayOf(rows.at(at) as PredictedRow).getTime() + side * MARGIN_DAYS * DAY_MS);
  return {
    marginLeft: 48,
    x: { type: 'utc', label: null, ticks: 5, inset: 6, domain: [edge(-1, -1), edge(0, 1)] },
  };
}
