import { join } from 'node:path';
import type { Decoder, Encoder } from '../architecture.ts';
import { openWeights } from '../checkpoints/weights.ts';
import { type BuiltGraph, GRAPH_FILE, METERED_FILE } from '../graphs/built-graph.ts';
import { writeDecoder } from '../graphs/decoder-graph.ts';
import { writeEncoder } from '../graphs/encoder-graph.ts';
import { GraphWriter } from '../graphs/graph-writer.ts';
import { Layers } from '../graphs/layers.ts';
import type { Device } from '../host-options.ts';
import { type FormReply, openChatModel, type TooLong } from '../runners/chat-model.ts';
import { type ClassifiedText, openClassifier } from '../runners/classifier.ts';
import { type Probed, probe, tryDevice } from '../runners/probe.ts';
import type { ReplyForm } from '../runners/reply-form.ts';
import { openSession, type RunGraph } from '../runners/session.ts';
import { Tokenizer } from '../runners/tokenizer.ts';

interface Contracts {
  tryDevice(input: { device: Device; inFp16?: boolean }): number;
  build(input: GraphOrder): void;
  probe(input: BuiltGraph): Probed;
  countTokens(input: { graph: BuiltGraph; text: string }): number;
  classify(input: { graph: BuiltGraph<Encoder>; sentences: string[]; threads?: number }): ClassifiedText[][];
  reply(input: { graph: BuiltGraph<Decoder>; messages: string[]; form: ReplyForm }): (FormReply | TooLong)[];
}

export type Operation = keyof Contracts;
export type InputOf<O extends Operation> = Parameters<Contracts[O]>[0];
export type OutputOf<O extends Operation> = ReturnType<Contracts[O]>;

export interface Call {
  signal: AbortSignal;
  /** Tells the caller that one more step of a long operation is done. */
  onStep(): void;
}

type Operations = { [O in Operation]: (input: InputOf<O>, call: Call) => Promise<OutputOf<O>> };

interface GraphOrder {
  graph: BuiltGraph;
  weightPaths: string[];
  /** For int8: what the model's metered graph gave on the probe texts. */
  squares?: Float32Array | undefined;
}

/** The parent sends one request at a time, so no message needs an id. */
export interface Request<O extends Operation = Operation> {
  type: 'request';
  operation: O;
  input: InputOf<O>;
}

export type ToChild = Request | { type: 'cancel' };

export type ToParent =
  | { type: 'step' }
  | { type: 'result'; output: unknown }
  | { type: 'failure'; message: string; isInputError: boolean };

/** What a model process can do. A model is loaded by the first call that needs it, and then stays. */
export function createOperations(): Operations {
  const tokenizerOf = loadedOnce(({ graph }) => Tokenizer.open(graph.folder));
  const classifierOf = loadedOnce(async (input: InputOf<'classify'>) =>
    openClassifier(input.graph, await sessionFor(input)),
  );
  const chatModelOf = loadedOnce(async (input: InputOf<'reply'>) =>
    openChatModel(input.graph, await sessionFor(input)),
  );
  return {
    tryDevice: ({ device, inFp16 = false }) => tryDevice(device, inFp16),
    build: writeGraph,
    probe: (graph, { signal }) => probe(graph, signal),
    countTokens: async (input) => (await tokenizerOf(input)).encode(input.text).length,
    classify: async (input) => (await classifierOf(input))(input.sentences),
    reply: async (input, { signal }) => (await chatModelOf(input))(input.messages, input.form, signal),
  };
}

function sessionFor({ graph, threads }: { graph: BuiltGraph; threads?: number }): Promise<RunGraph> {
  return openSession(join(graph.folder, GRAPH_FILE), graph.device, { threads });
}

function loadedOnce<I extends { graph: BuiltGraph }, T>(
  load: (input: I) => Promise<T>,
): (input: I) => Promise<T> {
  const loaded = new Map<string, T>();
  return async (input) => {
    const model = loaded.get(input.graph.folder) ?? (await load(input));
    loaded.set(input.graph.folder, model);
    return model;
  };
}

async function writeGraph({ graph, weightPaths, squares }: GraphOrder, { onStep }: Call): Promise<void> {
  const { folder, architecture, precision } = graph;
  // A broken tokenizer fails the build, and not every later call.
  await Tokenizer.open(folder);
  const layers = new Layers(new GraphWriter(folder), await openWeights(weightPaths), precision, squares);
  if (architecture.kind === 'encoder') await writeEncoder(layers, architecture, onStep);
  else await writeDecoder(layers, architecture, onStep);
  await layers.graph.save(GRAPH_FILE);
  if (precision !== 'fp32') return;
  layers.addMeters();
  await layers.graph.save(METERED_FILE);
}
