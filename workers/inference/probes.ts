import { LABELS } from '../../core/judgment/judgment.ts';
import type { BuiltGraph } from './graphs/built-graph.ts';
import type { ModelProcess } from './process/model-process.ts';

/** Only a sentence's likeliest label counts, whereas an agent's probability is a feature of the aggregator. */
const MAX_GAP = { encoder: 0.06, decoder: 0.03 };
const MAX_MEAN_GAP = 0.01;

/** Many are mixed on purpose: a probability near 0 or 1 would hide an error. */
const SENTENCES = [
  'Revenue rose 12% to $418 million, the highest of any quarter.',
  'The net loss widened to $31.4 million from $9.2 million a year earlier.',
  'The annual meeting will be held on May 14 at the head office.',
  'Sales were about flat, as higher prices made up for lower volumes.',
  'We are withdrawing our guidance for the full year.',
  'The board declared a quarterly dividend of $0.22 a share.',
  'Gross margin narrowed by 40 basis points, but stayed above our plan.',
  'The company received a subpoena about its billing practices and is cooperating.',
  'We expect demand to recover slowly in the second half.',
  'The plant will close in June, which should save $15 million a year.',
  'Orders fell in Europe and grew in Asia.',
  'The chief financial officer resigned to pursue other interests.',
  'Cash and equivalents were $96 million at the end of the period.',
  'The lenders waived the breach of the leverage covenant until March 31.',
  'The trial met its main goal, although more patients than expected left it early.',
  'Earnings a share were $1.07, against $1.05 in the prior year.',
  'We signed a five-year supply agreement with a large retailer.',
  'Results include a charge of $48 million for the impairment of goodwill.',
  'Costs remain high, and we cannot say when they will ease.',
  'The acquisition is expected to close in the fourth quarter, subject to approval by regulators.',
  'Deposits declined 2%, while loans increased 3% and credit quality was stable.',
  'Production has resumed at most of the sites that the storm damaged.',
  'We now expect sales near the low end of the range that we gave in February.',
  'Although the quarter was harder than we had planned, with freight, wages and interest all higher, our teams ' +
    'held market share, cut inventory by a tenth and paid down $60 million of debt.',
];
const QUESTIONS = ['its results', 'its outlook', 'its risks'].map(
  (lens) =>
    `Judging by ${lens}, is this news positive, neutral or negative for the company's stock? ` +
    'Reply in JSON, with the key "label".',
);
const SENTENCES_PER_RELEASE = 6;
const CHOICE = { opening: '{"label": "', choices: LABELS, bridge: '"', maxSentenceTokens: 0 };

/** The label probabilities that a graph gives for each built-in text. */
export async function probe(process: ModelProcess, graph: BuiltGraph): Promise<number[][]> {
  const { architecture } = graph;
  if (architecture.kind === 'encoder') {
    const scored = await process.call('classify', {
      graph: { ...graph, architecture },
      sentences: SENTENCES,
    });
    return scored.flat().map(({ probabilities }) => probabilities);
  }
  const messages = [0, 1, 2].flatMap((release) => {
    const text = SENTENCES.slice(release * SENTENCES_PER_RELEASE).slice(0, SENTENCES_PER_RELEASE);
    return QUESTIONS.map((question) => `${text.join(' ')}\n\n${question}`);
  });
  const replies = await process.call('reply', { graph: { ...graph, architecture }, messages, form: CHOICE });
  return replies.flatMap((reply) => ('choice' in reply ? [reply.choice.probabilities] : []));
}

export function compare(
  { architecture }: BuiltGraph,
  exact: number[][],
  trial: number[][],
): { agrees: boolean; largestGap: number } {
  const gaps = exact.map((row, text) =>
    Math.max(
      ...row.map((probability, label) => Math.abs(probability - (trial[text]?.[label] ?? Number.NaN))),
    ),
  );
  const largestGap = Math.max(...gaps);
  const meanGap = gaps.reduce((sum, gap) => sum + gap, 0) / gaps.length;
  return { agrees: largestGap <= MAX_GAP[architecture.kind] && meanGap <= MAX_MEAN_GAP, largestGap };
}
