import { thresholdOf } from '../../aggregator/aggregator.ts';
import { type Contributions, contributionsOf } from '../../aggregator/contributions.ts';
import { predict } from '../../aggregator/predict.ts';
import { labelOf } from '../../aggregator/votes.ts';
import { entriesOf } from '../../collections.ts';
import type { Study } from '../../evaluation/evaluate.ts';
import type { Evaluation, PatternExample } from '../../evaluation/evaluation.ts';
import type { ScoredRow, Served } from '../../evaluation/scored-row.ts';
import type { Sample } from '../../evaluation/split.ts';
import type { Agent, Judgment } from '../../judgment/judgment.ts';
import { agentName, direction, PATTERN_NAMES } from '../names.ts';
import { count, counted, figure, signedFigure, signedPercent } from '../numbers.ts';
import { note, rationaleOf, timeTag } from './blocks.ts';
import { type Content, html, type Markup } from './html.ts';

const MAX_PREDICTIONS = 10;

const SAMPLE_NAMES: Record<Sample, string> = {
  train: 'training row, not a forecast',
  dev: 'development row, not a forecast',
  test: 'test row',
  later: 'outside the fit',
};

export function patternExamples({ patterns }: Evaluation, rows: ScoredRow[]): Content {
  const cards = entriesOf(patterns).flatMap(([pattern, { examples }]) =>
    examples.map((example) => {
      const row = rows.find((each) => isExample(each, example));
      return row ? card(row, html`<b>${PATTERN_NAMES[pattern]}</b>`, whatFollowed(example)) : null;
    }),
  );
  if (cards.length === 0) return null;
  return [
    html`<h3>Examples for Table 3</h3>`,
    note(
      'The latest test rows of each pattern, right or wrong. A row counts under the first pattern that it fits.',
    ),
    cards,
  ];
}

/** An id alone may recur, in a report on several runs. */
function isExample(row: ScoredRow, example: PatternExample): boolean {
  return (
    row.id === example.id &&
    row.returnDate === example.return_date &&
    row.return === example.return &&
    entriesOf(row.judgments).every(([agent, judgment]) => labelOf(judgment) === example.labels[agent])
  );
}

export function latestPredictions(rows: ScoredRow[], study: Study): Content {
  if (rows.length === 0) return html`<p>No disclosure was scored.</p>`;
  const latest = rows
    .map((row, at) => ({ row, sample: study.samples[at] ?? 'later' }))
    .sort((a, b) => b.row.releasedAt - a.row.releasedAt || (a.row.id < b.row.id ? -1 : 1))
    .slice(0, MAX_PREDICTIONS);
  const cards = latest.map(({ row, sample }) => {
    const { aggregator } = row.served ?? study;
    const { up, probability } = predict(aggregator, row.judgments, row.extras);
    const basis = probability === null ? 'by the confidence vote' : `P(up) ${figure(probability)}`;
    const followed = row.return === null ? 'No return' : `Return ${signedPercent(row.return)}`;
    const origin = row.served ? servedAs(row.served) : aggregator && SAMPLE_NAMES[sample];
    return card(
      row,
      html`<b class="${direction(up)}">${up ? '▲' : '▼'} ${direction(up)}</b> <span class="faint">${basis}</span>`,
      origin ? `${followed} · ${origin}` : followed,
      contributionsOf(aggregator, row.judgments, row.extras),
      aggregator?.extras,
    );
  });
  const extent = `The latest ${count(latest.length)} of ${counted(rows.length, 'prediction')}`;
  const rule = study.aggregator
    ? `A prediction is up when P(up) is above ${figure(thresholdOf(study.aggregator))}. Beside each agent's confidence is what it added to the log-odds of up.`
    : `Beside each agent's confidence is what it added to ${rows.some(({ served }) => served?.aggregator) ? 'the prediction that was served' : 'the vote'}.`;
  return [
    note(rule),
    note(`${extent}; predictions.csv has them all. Times are New York's. Rationales are the models' words.`),
    cards,
  ];
}

function servedAs({ aggregator, sample }: Served): string {
  const when =
    sample === 'live' ? 'as predicted live' : 'as predicted by a live run, not before the return began';
  return aggregator ? `${when}; up above ${figure(thresholdOf(aggregator))}` : when;
}

function whatFollowed(example: PatternExample): string {
  const mark = (correct: boolean): string => (correct ? 'right' : 'wrong');
  const parts = [
    `Return ${signedPercent(example.return)}`,
    `majority vote ${mark(example.majority_vote_correct)}`,
  ];
  if (example.aggregator_correct !== null) parts.push(`aggregator ${mark(example.aggregator_correct)}`);
  return parts.join(' · ');
}

function card(
  row: ScoredRow,
  headline: Markup,
  followed: string,
  parts?: Contributions,
  extras: string[] = [],
): Markup {
  const inputs = extras.map(
    (name) =>
      `${name} ${row.extras?.[name]?.toPrecision(3) ?? 'missing'}, adds ${signedFigure(parts?.[name] ?? null)}`,
  );
  return html`<article class="card">
<header>
<span><b><bdi>${row.ticker ?? 'No ticker'}</bdi></b> <span class="faint">${timeTag(row.releasedAt, row.flags)} · <bdi>${row.id}</bdi></span></span>
<span>${headline}</span>
</header>
<div class="note">${followed}${row.flags.includes('no_judgment') && ' · no_judgment'}</div>
<div class="panel">${entriesOf(row.judgments).map(([agent, judgment]) => opinion(agent, judgment, parts?.[agent]))}</div>${inputs.length > 0 && note(inputs.join(' · '))}
</article>\n`;
}

function opinion(agent: Agent, judgment: Judgment, part?: number): Markup {
  const { label, confidence, confidenceSource } = judgment;
  const view = html` <span class="${label}">${label}</span>
<span class="faint">${confidence.toFixed(2)}${part !== undefined && ` · adds ${signedFigure(part)}`}</span>`;
  return html`<p><b>${agentName(agent)}</b>${confidenceSource !== 'absent' && view}<br>${rationaleOf(judgment)}</p>`;
}
