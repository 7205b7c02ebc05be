import { openWeights } from '../checkpoints/weights.ts';
import { type BuiltGraph, GRAPH_FILE, METERED_FILE } from './built-graph.ts';
import { writeDecoder } from './decoder-graph.ts';
import { writeEncoder } from './encoder-graph.ts';
import { GraphWriter } from './graph-writer.ts';
import { Layers } from './layers.ts';

export interface GraphOrder {
  graph: BuiltGraph;
  weightPaths: string[];
  /** For int8: what the model's metered graph gave on the probe texts. */
  squares?: Float32Array | undefined;
}

export async function writeGraph(
  { graph, weightPaths, squares }: GraphOrder,
  onLayer: () => void,
): Promise<void> {
  const { folder, architecture, precision } = graph;
  const layers = new Layers(new GraphWriter(folder), await openWeights(weightPaths), precision, squares);
  if (architecture.kind === 'encoder') await writeEncoder(layers, architecture, onLayer);
  else await writeDecoder(layers, architecture, onLayer);
  await layers.graph.save(GRAPH_FILE);
  if (precision !== 'fp32') return;
  layers.addMeters();
  await layers.graph.save(METERED_FILE);
}
