import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { InputError, messageOf } from '../../core/errors.ts';
import { hashOf, hashOfValue } from '../../core/hash.ts';
import { exclusively } from '../file-lock.ts';
import type { Architecture } from './architecture.ts';
import { readNote, writeNote } from './cache-files.ts';
import type { Checkpoint } from './checkpoints/checkpoint.ts';
import { type BuiltGraph, GRAPH_VERSION, keepsCache } from './graphs/built-graph.ts';
import { type Device, type HostOptions, isInt8, type Precision } from './host-options.ts';
import type { Fp32Reference, GraphOrder } from './process/build-graph.ts';
import type { ModelProcess } from './process/model-process.ts';
import { type Agreement, compare, trialsFor } from './proof.ts';

/** All that a graph is made from, and where it is to run. */
interface GraphSource<A extends Architecture> {
  checkpoint: Checkpoint;
  revision: string;
  architecture: A;
  tokenizerFiles: string[];
  weightFiles: string[];
  device: Device;
  /** The precisions in which the record has used this model, the earliest first. */
  recorded: string[];
  /** Throws if memory cannot hold the model in this precision. */
  requireRoom(precision: Precision): void;
}

export class UnfitDevice extends InputError {}

/**
 * A model's graph from the cache, which has a folder for each precision. A folder that exists is complete.
 * Throws UnfitDevice if the model agrees with the CPU in no precision on this GPU.
 */
export async function cachedGraph<A extends Architecture>(
  source: GraphSource<A>,
  builder: ModelProcess,
  options: HostOptions,
): Promise<BuiltGraph<A>> {
  const { checkpoint, revision, architecture, tokenizerFiles, weightFiles, device, requireRoom } = source;
  const form = keepsCache(source) ? ['keeps its cache'] : [];
  const home = join(
    options.cacheDir,
    'graphs',
    hashOfValue([GRAPH_VERSION, revision, architecture, ...form]),
  );
  const drafts = join(home, 'drafts');
  const trials = trialsFor(architecture, device, source.recorded);
  let measuring: Promise<Fp32Reference> | undefined;

  const known = await knownPrecision();
  const precision = known && existsSync(join(home, known)) ? known : await build();
  requireRoom(precision);
  const isHeldBack = trials.at(-1) !== trialsFor(architecture, device, []).at(-1);
  if (options.precision === 'auto' && precision === 'fp32' && isHeldBack) {
    options.say(
      `${checkpoint.name} runs in fp32, so that this record's earlier runs can go on; ` +
        'with a new record, or with --precision int8-fine, it may be several times as fast.',
    );
  }
  return graphIn(join(home, precision), precision);

  /** Holds `trial` if it agreed, and fp32 if not. Processors differ in their arithmetic, so each kind has its own. */
  function verdictFile(trial: Precision): string {
    const grade = trial === 'int8' || trial === 'fp16' ? '' : `-${trial}`;
    return join(home, `${device}-${hashOf(cpus()[0]?.model ?? '')}${grade}.json`);
  }

  async function verdictOn(trial: Precision): Promise<Precision | undefined> {
    const verdict = await readNote<Precision | { unfit: string }>(verdictFile(trial));
    if (typeof verdict !== 'object') return verdict;
    // Asking for the device by name tries it again.
    if (options.device === 'auto') throw new UnfitDevice(verdict.unfit);
    return undefined;
  }

  async function knownPrecision(): Promise<Precision | undefined> {
    return options.precision === 'auto' ? fastestThatAgrees(verdictOn) : options.precision;
  }

  async function fastestThatAgrees<V extends Precision | undefined>(
    judge: (trial: Precision) => Promise<V>,
  ): Promise<V | 'fp32'> {
    for (const trial of trials) {
      const verdict = await judge(trial);
      if (verdict !== 'fp32') return verdict;
    }
    return 'fp32';
  }

  async function build(): Promise<Precision> {
    await checkpoint.fetch([...tokenizerFiles, ...weightFiles]);
    return exclusively(home, options.signal, async () => {
      await rm(drafts, { recursive: true, force: true });
      try {
        const findings: string[] = [];
        const precision =
          (await knownPrecision()) ??
          (await fastestThatAgrees(async (trial) => (await verdictOn(trial)) ?? prove(trial, findings)));
        if (findings.length > 0)
          options.say(`${checkpoint.name} runs in ${precision}: on the test texts, ${findings.join('; ')}.`);
        await keep(await draft(precision));
        return precision;
      } finally {
        await builder.end();
        await rm(drafts, { recursive: true, force: true });
      }
    });
  }

  async function prove(trial: Precision, findings: string[]): Promise<Precision> {
    const { agrees, finding } = await tryOut(trial);
    findings.push(`${trial} ${finding}`);
    const exact = agrees || device === 'cpu' ? undefined : await tryOut('fp32');
    if (exact && !exact.agrees) {
      const unfit = `${checkpoint.name} does not run on this GPU: on the test texts it ${exact.finding}; pass --device cpu.`;
      await writeNote(verdictFile(trial), { unfit });
      throw new UnfitDevice(unfit);
    }
    const verdict = agrees ? trial : 'fp32';
    await writeNote(verdictFile(trial), verdict);
    return verdict;
  }

  /** Keeps the graph if it agrees with fp32 on the CPU. */
  async function tryOut(precision: Precision): Promise<Agreement> {
    const trial = await draft(precision);
    const { probabilities: expected } = await measure();
    const agreement = await builder
      .call('probe', trial)
      .then(
        (probabilities) => compare(trial, expected, probabilities),
        (error): Agreement => {
          // Some GPUs have no fp16 or too little memory, and some models overflow fp16.
          if (options.signal.aborted || error instanceof InputError) throw error;
          return { agrees: false, finding: `failed (${messageOf(error).slice(-160).trim()})` };
        },
      )
      .finally(() => builder.end());
    await (agreement.agrees ? keep(trial) : rm(drafts, { recursive: true, force: true }));
    return agreement;
  }

  async function keep({ folder, precision }: BuiltGraph): Promise<void> {
    if (!existsSync(join(home, precision))) await rename(folder, join(home, precision));
  }

  function measure(): Promise<Fp32Reference> {
    measuring ??= inNewFolder('fp32', `measure ${checkpoint.name}`, (order, onStep) =>
      builder.call('measure', { ...order, graph: { ...order.graph, device: 'cpu' } }, { onStep }),
    );
    return measuring;
  }

  /** A graph that the cache already has is its own draft. */
  async function draft(precision: Precision): Promise<BuiltGraph<A>> {
    requireRoom(precision);
    if (existsSync(join(home, precision))) return graphIn(join(home, precision), precision);
    const squares = isInt8(precision) ? (await measure()).squares : undefined;
    return inNewFolder(precision, `build ${checkpoint.name} (${precision})`, async (order, onStep) => {
      await builder.call('build', { ...order, squares }, { onStep });
      return graphIn(order.graph.folder, precision);
    });
  }

  async function inNewFolder<T>(
    precision: Precision,
    label: string,
    work: (order: GraphOrder, onStep: () => void) => Promise<T>,
  ): Promise<T> {
    const graph = graphIn(join(drafts, randomUUID()), precision);
    await mkdir(graph.folder, { recursive: true });
    for (const file of tokenizerFiles)
      await writeFile(join(graph.folder, file), await readFile(join(checkpoint.folder, file)));
    const weightPaths = weightFiles.map((file) => join(checkpoint.folder, file));
    let done = 0;
    const onStep = (): void => options.onProgress({ label, total: architecture.layers, done: done++ });
    onStep();
    // The builder ends, or the tensors that it read would still be in memory when the graph loads.
    return work({ graph, weightPaths }, onStep).finally(() => builder.end());
  }

  function graphIn(folder: string, precision: Precision): BuiltGraph<A> {
    return { folder, precision, architecture, device };
  }
}
