import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { InputError, messageOf } from '../../core/errors.ts';
import { hashOf, hashOfValue } from '../../core/hash.ts';
import type { Architecture } from './architecture.ts';
import { exclusively, readNote, writeNote } from './cache-files.ts';
import type { Checkpoint } from './checkpoints/checkpoint.ts';
import { type BuiltGraph, GRAPH_VERSION } from './graphs/built-graph.ts';
import type { Device, HostOptions, Precision } from './host-options.ts';
import type { ModelProcess } from './process/model-process.ts';
import type { Probed } from './runners/probe.ts';

/** All that a graph is made from, and where it is to run. */
export interface GraphSource<A extends Architecture> {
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

export interface Agreement {
  agrees: boolean;
  finding: string;
}

export class UnfitDevice extends InputError {}

/** One model's graphs in the cache, a folder for each precision. A folder that exists is complete. */
export class GraphCache<A extends Architecture> {
  private readonly source: GraphSource<A>;
  private readonly builder: ModelProcess;
  private readonly options: HostOptions;
  private readonly home: string;
  private readonly drafts: string;
  /** What `auto` came to. Processors differ in their 8-bit arithmetic, so each kind has its own. */
  private readonly verdict: string;

  constructor(source: GraphSource<A>, builder: ModelProcess, options: HostOptions) {
    this.source = source;
    this.builder = builder;
    this.options = options;
    const key = hashOfValue([GRAPH_VERSION, source.revision, source.architecture]);
    this.home = join(options.cacheDir, 'graphs', key);
    this.drafts = join(this.home, 'drafts');
    this.verdict = join(this.home, `${source.device}-${hashOf(cpus()[0]?.model ?? '')}.json`);
  }

  /** Throws UnfitDevice if the model agrees with the CPU in no precision on this GPU. */
  async prepare(): Promise<BuiltGraph<A>> {
    const known = await this.knownPrecision();
    const precision = known && existsSync(join(this.home, known)) ? known : await this.build();
    return this.graphIn(join(this.home, precision), precision);
  }

  private async knownPrecision(): Promise<Precision | undefined> {
    if (this.options.precision !== 'auto') return this.options.precision;
    const verdict = await readNote<Precision | { unfit: string }>(this.verdict);
    if (typeof verdict !== 'object') return verdict;
    // Asking for the device by name tries it again.
    if (this.options.device === 'auto') throw new UnfitDevice(verdict.unfit);
    return undefined;
  }

  private async build(): Promise<Precision> {
    const { checkpoint, tokenizerFiles, weightFiles } = this.source;
    await checkpoint.fetch([...tokenizerFiles, ...weightFiles]);
    return exclusively(this.home, this.options, async () => {
      await rm(this.drafts, { recursive: true, force: true });
      try {
        const known = await this.knownPrecision();
        if (!known) return await this.buildFastestThatAgrees();
        const measured = known === 'int8' ? await this.measure(await this.draft('fp32')) : undefined;
        await rename((await this.draft(known, measured?.squares)).folder, join(this.home, known));
        return known;
      } finally {
        await this.builder.end();
        await rm(this.drafts, { recursive: true, force: true });
      }
    });
  }

  private async buildFastestThatAgrees(): Promise<Precision> {
    const { checkpoint, device } = this.source;
    const lower = device === 'cpu' ? 'int8' : 'fp16';
    const exact = await this.draft('fp32');
    const { probabilities: expected, squares } = await this.measure(exact);
    const trial = await this.draft(lower, squares);
    const { agrees, finding } = await this.tryOut(trial, expected);
    if (!agrees && device !== 'cpu') await this.requireFit(exact, expected);
    const precision = agrees ? lower : 'fp32';
    await rename((agrees ? trial : exact).folder, join(this.home, precision));
    await writeNote(this.verdict, precision);
    this.options.say(`${checkpoint.name} runs in ${precision}: on the test texts, ${lower} ${finding}.`);
    return precision;
  }

  private measure(exact: BuiltGraph): Promise<Probed> {
    // The builder ends, so that memory never holds two graphs.
    return this.builder.call('probe', { ...exact, device: 'cpu' }).finally(() => this.builder.end());
  }

  private async requireFit(exact: BuiltGraph, expected: number[][]): Promise<void> {
    const { agrees, finding } = await this.tryOut(exact, expected);
    if (agrees) return;
    const unfit = `${this.source.checkpoint.name} does not run on this GPU: on the test texts it ${finding}; pass --device cpu.`;
    await writeNote(this.verdict, { unfit });
    throw new UnfitDevice(unfit);
  }

  private async tryOut(trial: BuiltGraph, expected: number[][]): Promise<Agreement> {
    try {
      return compare(trial, expected, (await this.builder.call('probe', trial)).probabilities);
    } catch (error) {
      // Some GPUs have no fp16 or too little memory, and some models overflow fp16.
      if (this.options.signal.aborted || error instanceof InputError) throw error;
      return { agrees: false, finding: `failed (${messageOf(error).slice(-160).trim()})` };
    } finally {
      await this.builder.end();
    }
  }

  /** A graph that the cache already has is its own draft. */
  private async draft(precision: Precision, squares?: Float32Array): Promise<BuiltGraph<A>> {
    if (existsSync(join(this.home, precision))) return this.graphIn(join(this.home, precision), precision);
    const { checkpoint, architecture, tokenizerFiles, weightFiles } = this.source;
    const graph = this.graphIn(join(this.drafts, randomUUID()), precision);
    await mkdir(graph.folder, { recursive: true });
    for (const file of tokenizerFiles) {
      await writeFile(join(graph.folder, file), await readFile(join(checkpoint.folder, file)));
    }
    const weightPaths = weightFiles.map((file) => join(checkpoint.folder, file));
    const onStep = this.progress(`build ${checkpoint.name} (${precision})`, architecture.layers);
    await this.builder.call('build', { graph, weightPaths, squares }, { onStep });
    // The tensors that it read would otherwise still be in memory when the graph loads.
    await this.builder.end();
    return graph;
  }

  private graphIn(folder: string, precision: Precision): BuiltGraph<A> {
    return { folder, precision, architecture: this.source.architecture, device: this.source.device };
  }

  private progress(label: string, total: number): () => void {
    let done = 0;
    this.options.onProgress({ label, done, total });
    return () => this.options.onProgress({ label, done: ++done, total });
  }
}

export function compare({ architecture }: BuiltGraph, exact: number[][], trial: number[][]): Agreement {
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
