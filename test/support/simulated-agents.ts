import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { LABELS } from '../../core/judgment/judgment.ts';
import { PAPER_AGENTS, panelOf } from '../../core/panel/panel.ts';
import { day, scoredRow } from './judged-rows.ts';

export function seeded(seed) {
  const generator = mersenne(seed);
  const uniform = () => uniformFloat64(generator);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}

/**
 * Rows whose agents each see the outcome through unit noise, shifted by ± its `edge`, and lean so far towards
 * "positive" that their labels say little. `best` is the call that has the greatest balanced accuracy.
 * `mood` moves all of a day's outcomes, and `echo` all of its judgments, each without any tie to the other.
 */
export function simulatedAgents({
  n,
  seed = 1,
  edge = [0.3, 0.4, 0.2],
  agents = PAPER_AGENTS,
  perDay = 10,
  drift = 0,
  mood = 0,
  echo = 0,
}) {
  const { normal } = seeded(seed);
  const edges = panelOf(agents, (agent) => edge[agents.indexOf(agent)] ?? 0);
  let today = {};
  return Array.from({ length: n }, (_, at) => {
    if (at % perDay === 0) today = { date: day(at / perDay), mood: mood * normal(), echo: echo * normal() };
    const value = (normal() + drift + today.mood) / 50;
    const seen = panelOf(
      agents,
      (agent) => normal() + today.echo + (value > 0 ? edges[agent] : -edges[agent]),
    );
    const judgments = panelOf(agents, (agent) =>
      judgmentOf([2.5 + seen[agent] / 2, normal() / 2, -seen[agent] / 2]),
    );
    const evidence = Object.keys(seen).reduce((sum, agent) => sum + edges[agent] * seen[agent], 0);
    const outcome = (noise) => ({
      date: today.date,
      value: value + noise,
      benchmark: today.mood / 50,
      reason: null,
    });
    return scoredRow(0, judgments, value, {
      id: `row-${at}`,
      ticker: `T${at % perDay}`,
      releasedAt: Date.parse(`${today.date}T12:00:00Z`),
      returnDate: today.date,
      outcomes: { reaction: outcome(0), following: outcome(normal() / 20), tradable: outcome(normal() / 50) },
      best: evidence > 0,
    });
  });
}

export function judgmentOf(logits) {
  const total = logits.reduce((sum, logit) => sum + Math.exp(logit), 0);
  const [positive, neutral, negative] = logits.map((logit) => Math.exp(logit) / total);
  return {
    label: LABELS[logits.indexOf(Math.max(...logits))],
    confidence: Math.max(positive, neutral, negative),
    rationale: 'A simulated view.',
    confidenceSource: 'logprobs',
    probabilities: { positive, neutral, negative },
  };
}

export function withExtras(rows, make) {
  return rows.map((row, at) => ({ ...row, extras: make(row, at) }));
}
