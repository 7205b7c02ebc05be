import fc from 'fast-check';
import { LABELS } from '../../core/judgment/judgment.ts';
import { PAPER_AGENTS, panelOf } from '../../core/panel/panel.ts';
import { DECODING } from '../../core/setup.ts';

const LABEL_OF = { '+': 'positive', 0: 'neutral', '-': 'negative' };

/** The paper's three and then others, for a panel of any size. */
export function agentsFor(size) {
  const names = [...PAPER_AGENTS, 'climate_risk', 'legal'];
  return Array.from({ length: size }, (_, at) => names[at] ?? `voter${at}`);
}

/** `panel('+0-', [0.9, 0.5, 0.7])` is performance positive, guidance neutral and risk negative. */
export function panel(signs, confidences = [0.9, 0.6, 0.3], agents = agentsFor(signs.length)) {
  return panelOf(agents, (agent) => {
    const at = agents.indexOf(agent);
    return {
      label: LABEL_OF[signs[at]],
      confidence: confidences[at],
      rationale: `The ${agent} view.`,
      confidenceSource: 'logprobs',
      probabilities: { positive: 0.5, neutral: 0.25, negative: null },
    };
  });
}

export function day(offset) {
  return new Date(Date.UTC(2022, 0, 1 + offset)).toISOString().slice(0, 10);
}

export function scoredRow(at, judgments, value, overrides = {}) {
  const outcome = { date: day(at), value, benchmark: null, reason: value === null ? 'no_prices' : null };
  return {
    id: `row-${at}`,
    ticker: 'BRWZZ',
    releasedAt: Date.parse(`${day(at)}T12:00:00Z`),
    form: '8-K',
    items: ['2.02', '9.01'],
    flags: [],
    returnDate: day(at),
    return: value,
    outcomes: { reaction: outcome, following: outcome, tradable: outcome },
    judgments,
    finbertLabel: 'positive',
    finbertTone: 0.25,
    tokensRead: 100,
    tokensCut: 0,
    ...overrides,
  };
}

/** Seeded rows, two to a date, whose returns lean towards the guidance agent's label. */
export function simulatedRows(n, seed = 1) {
  const share = fc.integer({ min: 0, max: 999_983 }).map((value) => value / 999_983);
  const draws = fc.sample(fc.array(share, { minLength: 8, maxLength: 8 }), {
    seed,
    numRuns: n,
    unbiased: true,
  });
  return draws.map((draw, at) => {
    const signs = draw.slice(0, 3).map((value) => '+0-'[Math.floor(value * 2.999)]);
    const lean = { '+': 0.2, 0: 0, '-': -0.2 }[signs[1]];
    return scoredRow(at, panel(signs, draw.slice(3, 6)), (draw[6] - 0.5 + lean) / 10, {
      returnDate: day(Math.floor(at / 2)),
      finbertLabel: LABELS[Math.floor(draw[7] * 2.999)],
    });
  });
}

export function runFacts(overrides = {}, order = undefined) {
  const model = { name: 'maker/small-model', revision: 'abc123', server: 'embedded', precision: 'int8' };
  const agent = (name) => ({
    model,
    prompt: { before: 'Read: ', after: ` Judge ${name}.` },
    decoding: DECODING,
  });
  return {
    setup: {
      profile: 'default',
      cleaner: 1,
      tokenizers: [model],
      budget: 2048,
      agents: panelOf(order ?? PAPER_AGENTS, agent),
      ...(order && { order }),
    },
    target: 'reaction',
    finbert: { model: { ...model, name: 'yiyanghkust/finbert-tone' } },
    unscored: [],
    hasPrices: true,
    incomplete: null,
    notices: [],
    ...overrides,
  };
}
