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
import { type BuiltGraph, GRAPH_VERSION } from './graphs/built-graph.ts';
import type { Device, HostOptions, Precision } from './host-options.ts';
import type { ModelProcess } from './process/model-process.ts';
import type { Probed } from './runners/probe.ts';

/** All that a graph is made from, and where it is to run. */
interface GraphSource<A extends Architecture> {
  checkpoint: Checkpoint;
  revision: string;
  architecture: A;
  tokenizerFiles: string[];
  weightFiles: string[];
  device: Device;
}

/** How far a lower precision may move the probe texts' probabilities: any one, and all of them on average. */
const LARGEST_GAP = 0.06;
const MEAN_GAP = { encoder: 0.007, decoder: 0.02 };

interface Agreement {
  agrees: boolean;
  finding: string;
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
  const { checkpoint, revision, architecture, tokenizerFiles, weightFiles, device } = source;
  const home = join(options.cacheDir, 'graphs', hashOfValue([GRAPH_VERSION, revision, architecture]));
  const drafts = join(home, 'drafts');
  // What `auto` came to. Processors differ in their 8-bit arithmetic, so each kind has its own.
  const verdictFile = join(home, `${device}-${hashOf(cpus()[0]?.model ?? '')}.json`);

  const known = await knownPrecision();
  const precision = known && existsSync(join(home, known)) ? known : await build();
  return graphIn(join(home, precision), precision);

  async function knownPrecision(): Promise<Precision | undefined> {
    if (options.precision !== 'auto') return options.precision;
    const verdict = await readNote<Precision | { unfit: string }>(verdictFile);
    if (typeof verdict !== 'object') return verdict;
    // Asking for the device by name tries it again.
    if (options.device === 'auto') throw new UnfitDevice(verdict.unfit);
    return undefined;
  }

  async function build(): Promise<Precision> {
    await checkpoint.fetch([...tokenizerFiles, ...weightFiles]);
    return exclusively(home, options.signal, async () => {
      await rm(drafts, { recursive: true, force: true });
      try {
        const known = await knownPrecision();
        if (!known) return await buildFastestThatAgrees();
        const measured = known === 'int8' ? await measure(await draft('fp32')) : undefined;
        await rename((await draft(known, measured?.squares)).folder, join(home, known));
        return known;
      } finally {
        await builder.end();
        await rm(drafts, { recursive: true, force: true });
      }
    });
  }

  async function buildFastestThatAgrees(): Promise<Precision> {
    const lower = device === 'cpu' ? 'int8' : 'fp16';
    const exact = await draft('fp32');
    const { probabilities: expected, squares } = await measure(exact);
    const trial = await draft(lower, squares);
    const { agrees, finding } = await tryOut(trial, expected);
    if (!agrees && device !== 'cpu') await requireFit(exact, expected);
    const precision = agrees ? lower : 'fp32';
    await rename((agrees ? trial : exact).folder, join(home, precision));
    await writeNote(verdictFile, precision);
    options.say(`${checkpoint.name} runs in ${precision}: on the test texts, ${lower} ${finding}.`);
    return precision;
  }

  function measure(exact: BuiltGraph): Promise<Probed> {
    // The builder ends, so that memory never holds two graphs.
    return builder.call('probe', { ...exact, device: 'cpu' }).finally(() => builder.end());
  }

  async function requireFit(exact: BuiltGraph, expected: number[][]): Promise<void> {
    const { agrees, finding } = await tryOut(exact, expected);
    if (agrees) return;
    const unfit = `${checkpoint.name} does not run on this GPU: on the test texts it ${finding}; pass --device cpu.`;
    await writeNote(verdictFile, { unfit });
    throw new UnfitDevice(unfit);
  }

  async function tryOut(trial: BuiltGraph, expected: number[][]): Promise<Agreement> {
    try {
      return compare(trial, expected, (await builder.call('probe', trial)).probabilities);
    } catch (error) {
      // Some GPUs have no fp16 or too little memory, and some models overflow fp16.
      if (options.signal.aborted || error instanceof InputError) throw error;
      return { agrees: false, finding: `failed (${messageOf(error).slice(-160).trim()})` };
    } finally {
      await builder.end();
    }
  }

  /** A graph that the cache already has is its own draft. */
  async function draft(precision: Precision, squares?: Float32Array): Promise<BuiltGraph<A>> {
    if (existsSync(join(home, precision))) return graphIn(join(home, precision), precision);
    const graph = graphIn(join(drafts, randomUUID()), precision);
    await mkdir(graph.folder, { recursive: true });
    for (const file of tokenizerFiles)
      await writeFile(join(graph.folder, file), await readFile(join(checkpoint.folder, file)));
    const weightPaths = weightFiles.map((file) => join(checkpoint.folder, file));
    const progress = { label: `build ${checkpoint.name} (${precision})`, total: architecture.layers };
    let done = 0;
    options.onProgress({ ...progress, done });
    const onStep = (): void => options.onProgress({ ...progress, done: ++done });
    await builder.call('build', { graph, weightPaths, squares }, { onStep });
    // The tensors that it read would otherwise still be in memory when the graph loads.
    await builder.end();
    return graph;
  }

  function graphIn(folder: string, precision: Precision): BuiltGraph<A> {
    return { folder, precision, architecture, device };
  }
}

function compare({ architecture }: BuiltGraph, exact: number[][], trial: number[][]): Agreement {
  const gaps = exact.flatMap((row, text) =>
    row.map((probability, label) => Math.abs(probability - (trial[text]?.[label] ?? Number.NaN))),
  );
  const largestGap = Math.max(...gaps);
  const meanGap = gaps.reduce((sum, gap) => sum + gap, 0) / gaps.length;
  return {
    agrees: largestGap <= LARGEST_GAP && meanGap <= MEAN_GAP[architecture.kind],
    finding: `moved a probability by up to ${largestGap.toFixed(3)}, and ${meanGap.toFixed(3)} on average`,
  };
}
