import { join } from 'node:path';
import { type ChildCall, serveParent } from '../../child-process.ts';
import type { Decoder, Encoder } from '../architecture.ts';
import { type BuiltGraph, cacheNames, GRAPH_FILE, keepsCache } from '../graphs/built-graph.ts';
import type { Device } from '../host-options.ts';
import { openChatModel } from '../runners/chat-model.ts';
import { openClassifier } from '../runners/classifier.ts';
import { openProbe, tryDevice } from '../runners/probe.ts';
import type { ReplyForm } from '../runners/reply-form.ts';
import { openSession, type RunGraph } from '../runners/session.ts';
import { Tokenizer } from '../runners/tokenizer.ts';
import { buildGraph, measureInFp32 } from './build-graph.ts';

export type Operation = keyof typeof operations;
export type InputOf<O extends Operation> = Parameters<(typeof operations)[O]>[0];
export type OutputOf<O extends Operation> = Awaited<ReturnType<(typeof operations)[O]>>;
export type Request = { operation: Operation; input: unknown };

type Sentences = { graph: BuiltGraph<Encoder>; sentences: string[]; threads?: number };
type Chats = { graph: BuiltGraph<Decoder>; messages: string[]; form: ReplyForm };

const tokenizerOf = loadedOnce(({ graph }) => Tokenizer.open(graph.folder));
const classifierOf = loadedOnce(async (it: Sentences) => openClassifier(it.graph, await sessionFor(it)));
const chatModelOf = loadedOnce(async (it: Chats) => openChatModel(it.graph, await sessionFor(it)));

/** What a model process can do. A model is loaded by the first call that needs it, and then stays. */
const operations = {
  tryDevice: ({ device, inFp16 = false }: { device: Device; inFp16?: boolean }) => tryDevice(device, inFp16),
  build: buildGraph,
  measure: measureInFp32,
  probe: async (graph: BuiltGraph, { signal }: ChildCall) =>
    (await openProbe(graph, await sessionFor({ graph })))(signal),
  countTokens: async (input: { graph: BuiltGraph; text: string }) =>
    (await tokenizerOf(input)).encode(input.text).length,
  longestFirst: async (input: Sentences) => (await tokenizerOf(input)).longestFirst(input.sentences),
  classify: async (input: Sentences) => (await classifierOf(input))(input.sentences),
  reply: async (input: Chats, { signal }: ChildCall) =>
    (await chatModelOf(input))(input.messages, input.form, signal),
};

serveParent<Request>(({ operation, input }, call) => operations[operation](input as never, call));

function sessionFor({ graph, threads }: { graph: BuiltGraph; threads?: number }): Promise<RunGraph> {
  const kept = keepsCache(graph) ? cacheNames(graph.architecture as Decoder) : [];
  return openSession(join(graph.folder, GRAPH_FILE), graph.device, { threads, kept });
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
