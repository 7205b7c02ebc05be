import { resolve } from 'node:path';
import pLimit from 'p-limit';
import { InputError } from '../../core/errors.ts';
import type { ModelSpec } from '../../core/setup.ts';
import { abortable } from '../abortable.ts';
import {
  type Architecture,
  type Config,
  type Decoder,
  decoderOf,
  type Encoder,
  type EncoderUse,
  encoderOf,
} from './architecture.ts';
import { type Checkpoint, readSettings, tokenizerFiles, weightFiles } from './checkpoints/checkpoint.ts';
import { findCheckpoint } from './checkpoints/find-checkpoint.ts';
import { chooseDevice } from './choose-device.ts';
import { cachedGraph, UnfitDevice } from './graph-cache.ts';
import type { BuiltGraph } from './graphs/built-graph.ts';
import { type Device, type HostOptions, isInt8, type Precision } from './host-options.ts';
import { MemoryBudget } from './memory-budget.ts';
import type { InputOf, OutputOf } from './process/child-main.ts';
import { ModelProcess } from './process/model-process.ts';
import { readChatTemplate } from './runners/chat-template.ts';
import { CORES } from './runners/session.ts';

const CONFIG = 'config.json';
/** Threads that share a pass wait for each other, so copies of a small model use the cores better, for more memory. */
const MOST_COPIES = { int8: 4, fp16: 2, fp32: 2 };
const SENTENCES_PER_CALL = 48;

/** A model that is known to be runnable, from its small files alone. */
interface FoundModel<A extends Architecture> {
  checkpoint: Checkpoint;
  architecture: A;
  /** Downloads the weights and builds the graph, unless the cache has it. Loads nothing. */
  prepare(): Promise<{ spec: ModelSpec; graph: BuiltGraph<A> }>;
}

/** What the agents will ask of a model. */
export interface DecoderUse {
  /** The most tokens of a text, if not the default profile's. */
  textTokens?: number | undefined;
  /** The precisions in which the record has used a model, the earliest first. */
  recorded?: ((model: Pick<ModelSpec, 'name' | 'revision'>) => Promise<string[]>) | undefined;
}

/** Finds, prepares and runs the local models of one program. */
export class ModelHost {
  private readonly options: HostOptions;
  private readonly closing = new AbortController();
  private readonly preparing = pLimit(1);
  /** The processes that hold the models. Calls take turns, and each has all the cores. */
  private readonly crew: [ModelProcess, ...ModelProcess[]];
  private readonly turns = pLimit(1);
  /** Holds only tokenizers, so that a count never waits for a model. */
  private readonly counter: ModelProcess;
  /** Ends after each build, which returns its memory. */
  private readonly builder: ModelProcess;
  private readonly memory = new MemoryBudget();
  private device: Promise<Device> | undefined;

  constructor(options: HostOptions) {
    const signal = AbortSignal.any([options.signal, this.closing.signal]);
    this.options = { ...options, cacheDir: resolve(options.cacheDir), signal };
    const start = (): ModelProcess => new ModelProcess(this.closing.signal);
    this.crew = [start(), ...Array.from({ length: MOST_COPIES.int8 - 1 }, start)];
    this.counter = start();
    this.builder = new ModelProcess(signal);
    signal.addEventListener('abort', () => void this.builder.end());
  }

  async findEncoder(nameOrFolder: string, use?: EncoderUse): Promise<FoundModel<Encoder>> {
    const { checkpoint, config } = await this.find(nameOrFolder);
    return this.found(checkpoint, encoderOf(checkpoint.name, config, use));
  }

  async findDecoder(nameOrFolder: string, use: DecoderUse = {}): Promise<FoundModel<Decoder>> {
    const { checkpoint, config } = await this.find(nameOrFolder);
    const architecture = decoderOf(checkpoint.name, config);
    const claim = (precision: Precision, device: Device): void =>
      this.memory.claim({
        name: checkpoint.name,
        architecture,
        textTokens: use.textTokens,
        precision,
        device,
      });
    const model = await this.found(checkpoint, architecture, claim, use.recorded);
    const [_vocabulary, ...settings] = tokenizerFiles(checkpoint);
    await checkpoint.fetch(settings);
    await readChatTemplate(checkpoint.name, checkpoint.folder);
    return model;
  }

  classify(input: InputOf<'classify'>): Promise<OutputOf<'classify'>> {
    const isOnCpu = input.graph.device === 'cpu';
    return this.turns(() => (isOnCpu ? this.classifyInCopies(input) : this.crew[0].call('classify', input)));
  }

  reply(input: InputOf<'reply'>, signal: AbortSignal): Promise<OutputOf<'reply'>> {
    const work = this.turns(() => this.crew[0].call('reply', input, { signal }));
    return abortable(work, signal);
  }

  countTokens(input: InputOf<'countTokens'>): Promise<number> {
    return this.counter.call('countTokens', input);
  }

  async close(): Promise<void> {
    this.closing.abort(new Error('The local models were closed.'));
    await Promise.all([...this.crew, this.counter, this.builder].map((process) => process.end()));
  }

  private async classifyInCopies({ graph, sentences }: InputOf<'classify'>): Promise<OutputOf<'classify'>> {
    const threads = Math.ceil(CORES / MOST_COPIES[isInt8(graph.precision) ? 'int8' : graph.precision]);
    const copies = Math.floor(CORES / threads);
    // Sentences of one length share a pass, and the short ones come last, so that the copies finish together.
    const waiting = await this.crew[0].call('longestFirst', { graph, sentences });
    const scored = new Map<string, OutputOf<'classify'>[number]>();
    const work = async (process: ModelProcess): Promise<void> => {
      while (waiting.length > 0) {
        const part = waiting.splice(0, SENTENCES_PER_CALL);
        const pieces = await process.call('classify', { graph, sentences: part, threads });
        for (const [at, sentence] of part.entries()) scored.set(sentence, pieces[at] ?? []);
      }
    };
    await Promise.all(this.crew.slice(0, copies).map(work)).finally(() => waiting.splice(0));
    return sentences.map((sentence) => scored.get(sentence) ?? []);
  }

  private async find(nameOrFolder: string): Promise<{ checkpoint: Checkpoint; config: Config }> {
    const checkpoint = await findCheckpoint(nameOrFolder, this.options);
    if (!checkpoint.files.includes(CONFIG)) {
      throw new InputError(`${nameOrFolder} has no ${CONFIG}; name a model as transformers saves it.`);
    }
    await checkpoint.fetch([CONFIG]);
    return { checkpoint, config: await readSettings(checkpoint.folder, CONFIG) };
  }

  private async found<A extends Architecture>(
    checkpoint: Checkpoint,
    architecture: A,
    claimMemory?: (precision: Precision, device: Device) => void,
    findRecorded?: DecoderUse['recorded'],
  ): Promise<FoundModel<A>> {
    const files = { weightFiles: await weightFiles(checkpoint), tokenizerFiles: tokenizerFiles(checkpoint) };
    this.device ??= this.preparing(() => chooseDevice(this.builder, this.options));
    const device = await this.device;
    const { precision } = this.options;
    const lowest = device === 'cpu' ? 'int8' : 'fp16';
    claimMemory?.(precision === 'auto' ? lowest : precision, device);
    const prepare: FoundModel<A>['prepare'] = async () => {
      const revision = await checkpoint.revision([CONFIG, ...files.tokenizerFiles, ...files.weightFiles]);
      const recorded = (await findRecorded?.({ name: checkpoint.name, revision })) ?? [];
      const prepareOn = (device: Device): Promise<BuiltGraph<A>> => {
        const requireRoom = (precision: Precision): void => claimMemory?.(precision, device);
        const source = { checkpoint, revision, architecture, device, recorded, requireRoom, ...files };
        return cachedGraph(source, this.builder, this.options);
      };
      const graph = await prepareOn(device).catch((error) => {
        if (!(error instanceof UnfitDevice && this.options.device === 'auto')) throw error;
        this.options.say(
          `${checkpoint.name} runs on the CPU, as it failed its test on the GPU; --device ${device} shows why.`,
        );
        return prepareOn('cpu');
      });
      return {
        spec: { name: checkpoint.name, revision, server: 'embedded', precision: graph.precision },
        graph,
      };
    };
    return { checkpoint, architecture, prepare: () => this.preparing(prepare) };
  }
}
