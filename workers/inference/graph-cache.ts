import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { hashOf, hashOfValue } from '../../core/hash.ts';
import type { Architecture } from './architecture.ts';
import { exclusively, readNote, writeNote } from './cache-files.ts';
import type { Checkpoint } from './checkpoints/checkpoint.ts';
import { type BuiltGraph, GRAPH_VERSION } from './graphs/built-graph.ts';
import type { HostOptions, Precision } from './host-options.ts';
import type { ModelProcess } from './process/model-process.ts';

/** All that a graph is made from. */
export interface GraphSource<A extends Architecture> {
  checkpoint: Checkpoint;
  revision: string;
  architecture: A;
  tokenizerFiles: string[];
  weightFiles: string[];
}

/** One model's graphs in the cache, a folder for each precision. A folder that exists is complete. */
export class GraphCache<A extends Architecture> {
  private readonly source: GraphSource<A>;
  private readonly builder: ModelProcess;
  private readonly options: HostOptions;
  private readonly home: string;

  constructor(source: GraphSource<A>, builder: ModelProcess, options: HostOptions) {
    this.source = source;
    this.builder = builder;
    this.options = options;
    this.home = join(
      options.cacheDir,
      'graphs',
      hashOfValue([GRAPH_VERSION, source.revision, source.architecture]),
    );
  }

  async prepare(): Promise<{ graph: BuiltGraph<A>; precision: Precision }> {
    const precision = (await this.cachedPrecision()) ?? (await this.build());
    return {
      graph: { folder: join(this.home, precision), architecture: this.source.architecture },
      precision,
    };
  }

  private async cachedPrecision(): Promise<Precision | undefined> {
    const precision = this.options.precision === 'auto' ? 'fp32' : this.options.precision;
    return precision && existsSync(join(this.home, precision)) ? precision : undefined;
  }

  private async build(): Promise<Precision> {
    const { checkpoint, tokenizerFiles, weightFiles } = this.source;
    await checkpoint.fetch([...tokenizerFiles, ...weightFiles]);
    return exclusively(this.home, this.options, async () => {
      const builtMeanwhile = await this.cachedPrecision();
      if (builtMeanwhile) return builtMeanwhile;
      const drafts = join(this.home, 'drafts');
      await rm(drafts, { recursive: true, force: true });
      try {
        const precision = this.options.precision === 'auto' ? 'fp32' : this.options.precision;
        const { folder } = await this.draft(precision, drafts);
        await rename(folder, join(this.home, precision));
        return precision;
      } finally {
        await this.builder.end();
        await rm(drafts, { recursive: true, force: true });
      }
    });
  }

  private async draft(precision: Precision, drafts: string): Promise<BuiltGraph<A>> {
    const { checkpoint, architecture, tokenizerFiles, weightFiles } = this.source;
    const graph = { folder: join(drafts, randomUUID()), architecture };
    await mkdir(graph.folder, { recursive: true });
    for (const file of tokenizerFiles) {
      await writeFile(join(graph.folder, file), await readFile(join(checkpoint.folder, file)));
    }
    const weightPaths = weightFiles.map((file) => join(checkpoint.folder, file));
    const onStep = this.progress(`build ${checkpoint.name} (${precision})`, architecture.layers);
    await this.builder.call('build', { graph, weightPaths, precision }, { onStep });
    return graph;
  }

  private progress(label: string, total: number): () => void {
    let done = 0;
    this.options.onProgress({ label, done, total });
    return () => this.options.onProgress({ label, done: ++done, total });
  }
}
