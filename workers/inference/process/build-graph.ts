import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { ChildCall } from '../../child-process.ts';
import { openWeights } from '../checkpoints/weights.ts';
import { type BuiltGraph, GRAPH_FILE } from '../graphs/built-graph.ts';
import { writeDecoder } from '../graphs/decoder-graph.ts';
import { writeEncoder } from '../graphs/encoder-graph.ts';
import { GraphWriter } from '../graphs/graph-writer.ts';
import { Layers } from '../graphs/layers.ts';
import { openProbe } from '../runners/probe.ts';
import { openSession, type RunGraph } from '../runners/session.ts';
import { Tokenizer } from '../runners/tokenizer.ts';

/** The graph's folder holds the tokenizer's files. */
export interface GraphOrder {
  graph: BuiltGraph;
  weightPaths: string[];
  /** For int8, from `Fp32Reference`. */
  squares?: Float32Array | undefined;
}

/** What a model gives in fp32 on the built-in texts. */
export interface Fp32Reference {
  /** Of the labels, for each text. */
  probabilities: number[][];
  /** For each channel that int8 would round, the sum of its squares over all the texts. */
  squares: Float32Array;
}

export async function buildGraph(
  { graph, weightPaths, squares }: GraphOrder,
  call: ChildCall,
): Promise<void> {
  const { folder, precision } = graph;
  // A broken tokenizer fails the build, and not every later call.
  await Tokenizer.open(folder);
  const layers = new Layers(new GraphWriter(folder), await openWeights(weightPaths), precision, squares);
  await writeLayers(layers, graph, call);
  await layers.graph.save(GRAPH_FILE);
}

/**
 * A decoder is too large to hold in fp32. So each layer is written alone, run on what the one before it gave for
 * every pass, and deleted. An encoder is measured whole.
 */
export async function measureInFp32(
  { graph, weightPaths }: GraphOrder,
  call: ChildCall,
): Promise<Fp32Reference> {
  const { architecture } = graph;
  const weights = await openWeights(weightPaths);
  const isSplit = architecture.kind === 'decoder';
  const waiting: Float32Array[] = [];
  let squares: number[] = [];
  let probabilities: number[][] = [];
  let runPart: RunGraph;
  const part = isSplit ? { ...graph, architecture: { ...architecture, layers: 1 } } : graph;
  const probe = await openProbe(part, (feeds) => runPart(feeds));

  for (let index = 0; index < (isSplit ? architecture.layers : 1); index++) {
    const folder = await mkdtemp(join(graph.folder, 'part-'));
    const layers = new Layers(new GraphWriter(folder), weights, 'fp32');
    await writeLayers(layers, graph, call, index);
    layers.addMeters();
    await layers.graph.save(GRAPH_FILE);
    const session = await openSession(join(folder, GRAPH_FILE), 'cpu', { inPlace: true });
    let sums: Float32Array = new Float32Array();
    runPart = async (feeds) => {
      const values = index > 0 && waiting.shift();
      const hidden = values && { values, shape: [values.length / architecture.width, architecture.width] };
      const outputs = await session({ ...feeds, ...(hidden && { hidden }) });
      sums = (outputs.squares as Float32Array).map((sum, channel) => sum + (sums[channel] ?? 0));
      if (!outputs.next_hidden) return outputs;
      waiting.push(outputs.next_hidden);
      // The passes do not depend on the logits, and only the last layer's probabilities are kept.
      return {
        ...outputs,
        logits: new Float32Array((feeds.wanted?.values.length ?? 0) * architecture.vocabulary),
      };
    };
    probabilities = await probe(call.signal);
    squares = [...squares, ...sums];
    await session.close();
    await rm(folder, { recursive: true });
  }
  return { probabilities, squares: Float32Array.from(squares) };
}

function writeLayers(layers: Layers, graph: BuiltGraph, { ask }: ChildCall, only?: number): Promise<void> {
  const { architecture } = graph;
  const onLayer = (): void => void ask().catch(() => {});
  return architecture.kind === 'encoder'
    ? writeEncoder(layers, architecture, onLayer)
    : writeDecoder(layers, { ...graph, architecture }, onLayer, only);
}
