import { openWeights } from '../checkpoints/weights.ts';
import type { Precision } from '../host-options.ts';
import type { BuiltGraph } from './built-graph.ts';
import { writeDecoder } from './decoder-graph.ts';
import { writeEncoder } from './encoder-graph.ts';
import { GraphWriter } from './graph-writer.ts';
import { Layers } from './layers.ts';

export async function writeGraph(
  { folder, architecture }: BuiltGraph,
  weightPaths: string[],
  precision: Precision,
  onLayer: () => void,
): Promise<void> {
  const layers = new Layers(new GraphWriter(folder), await openWeights(weightPaths), precision);
  if (architecture.kind === 'encoder') await writeEncoder(layers, architecture, onLayer);
  else await writeDecoder(layers, architecture, onLayer);
  await layers.graph.finish();
}
