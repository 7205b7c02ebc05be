import { LABELS } from '../../../core/judgment/judgment.ts';
import type { BuiltGraph } from '../graphs/built-graph.ts';
import { GraphWriter } from '../graphs/graph-writer.ts';
import type { Device } from '../host-options.ts';
import { openChatModel } from './chat-model.ts';
import { openClassifier } from './classifier.ts';
import { openSession, type RunGraph } from './session.ts';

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
/** Worded as the agents' prompts are, with the shared parts first. */
const INSTRUCTION =
  'Reply with one JSON object that has the keys "label" ("positive", "neutral" or "negative") and "rationale".';
const LENSES = ['the results', 'the outlook', 'the risks'];
const SENTENCES_PER_RELEASE = 4;
const CHOICE = { opening: '{"label": "', choices: LABELS, bridge: '"', maxSentenceTokens: 0 };

const MATRIX_WIDTH = 256;
const PRODUCTS = 8;

/** Gives the labels' probabilities for each built-in text. Every call makes the same passes, in the same order. */
type Probe = (signal: AbortSignal) => Promise<number[][]>;

export async function openProbe(graph: BuiltGraph, run: RunGraph): Promise<Probe> {
  const { architecture } = graph;
  if (architecture.kind === 'encoder') {
    const classify = await openClassifier({ ...graph, architecture }, run);
    return async () => (await classify(SENTENCES)).flat().map(({ probabilities }) => probabilities);
  }
  const messages = Array.from({ length: SENTENCES.length / SENTENCES_PER_RELEASE }).flatMap((_, release) => {
    const text = SENTENCES.slice(release * SENTENCES_PER_RELEASE).slice(0, SENTENCES_PER_RELEASE);
    const start = `Here is a corporate disclosure.\n\n${text.join(' ')}\n\n${INSTRUCTION}\n\nFor the stock, judge only`;
    return LENSES.map((lens) => `${start} ${lens}.`);
  });
  const chat = await openChatModel({ ...graph, architecture }, run);
  return async (signal) =>
    (await chat(messages, CHOICE, signal)).flatMap((reply) =>
      'choice' in reply ? [reply.choice.probabilities] : [],
    );
}

/** Multiplies matrices on a device, and gives the processor time that this took, in milliseconds. */
export async function tryDevice(device: Device, inFp16: boolean): Promise<number> {
  const graph = new GraphWriter('');
  const matrix = graph.cast(
    graph.input('matrix', 'FLOAT', [MATRIX_WIDTH, MATRIX_WIDTH]),
    inFp16 ? 'FLOAT16' : 'FLOAT',
  );
  let power = matrix;
  for (let count = 0; count < PRODUCTS; count++) power = graph.op('MatMul', [power, matrix]);
  graph.output('power', graph.cast(power, 'FLOAT'));
  const run = await openSession(graph.toBytes(), device);

  // Every power of this matrix is the matrix itself.
  const feeds = {
    matrix: {
      values: new Float32Array(MATRIX_WIDTH * MATRIX_WIDTH).fill(1 / MATRIX_WIDTH),
      shape: [MATRIX_WIDTH, MATRIX_WIDTH],
    },
  };
  // The first pass also compiles the device's programs.
  await run(feeds);
  const before = process.cpuUsage();
  const outputs = await run(feeds);
  const { user, system } = process.cpuUsage(before);
  if (outputs.power?.at(-1) !== 1 / MATRIX_WIDTH) throw new Error('it gave a wrong product');
  return (user + system) / 1000;
}
