import type { Decoder, Encoder } from '../architecture.ts';
import type { BuiltGraph } from '../graphs/built-graph.ts';
import { writeGraph } from '../graphs/write-graph.ts';
import type { Device, Precision } from '../host-options.ts';
import { ChatModel, type FormReply, type TooLong } from '../runners/chat-model.ts';
import { type ClassifiedText, Classifier } from '../runners/classifier.ts';
import type { ReplyForm } from '../runners/reply-form.ts';
import { Tokenizer } from '../runners/tokenizer.ts';
import { tryDevice } from '../runners/try-device.ts';

interface Contracts {
  tryDevice(input: { device: Device; inFp16?: boolean }): number;
  build(input: { graph: BuiltGraph; weightPaths: string[]; precision: Precision }): void;
  countTokens(input: { graph: BuiltGraph; text: string }): number;
  classify(input: { graph: BuiltGraph<Encoder>; sentences: string[] }): ClassifiedText[][];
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

export type Operations = { [O in Operation]: (input: InputOf<O>, call: Call) => Promise<OutputOf<O>> };

/** What a model process can do. A model is loaded by the first call that needs it, and then stays. */
export function createOperations(): Operations {
  const tokenizerOf = loadedOnce((graph) => Tokenizer.open(graph.folder));
  const classifierOf = loadedOnce(Classifier.open);
  const chatModelOf = loadedOnce(ChatModel.open);
  return {
    tryDevice: ({ device, inFp16 = false }) => tryDevice(device, inFp16),
    async build({ graph, weightPaths, precision }, { onStep }) {
      // A broken tokenizer fails the build, and not every later call.
      await Tokenizer.open(graph.folder);
      await writeGraph(graph, weightPaths, precision, onStep);
    },
    countTokens: async ({ graph, text }) => (await tokenizerOf(graph)).encode(text).length,
    classify: async ({ graph, sentences }) => (await classifierOf(graph)).classify(sentences),
    reply: async ({ graph, messages, form }, { signal }) =>
      (await chatModelOf(graph)).reply(messages, form, signal),
  };
}

function loadedOnce<G extends BuiltGraph, T>(load: (graph: G) => Promise<T>): (graph: G) => Promise<T> {
  const loaded = new Map<string, T>();
  return async (graph) => {
    const model = loaded.get(graph.folder) ?? (await load(graph));
    loaded.set(graph.folder, model);
    return model;
  };
}
