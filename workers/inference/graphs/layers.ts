import type { Weights } from '../checkpoints/weights.ts';
import type { Precision } from '../host-options.ts';
import type { GraphWriter, Value } from './graph-writer.ts';

const BLOCK = 32;

/** Turns a checkpoint's named tensors into parts of a graph. Activations hold a token to a row. */
export class Layers {
  readonly graph: GraphWriter;
  readonly weights: Weights;
  private readonly precision: Precision;

  constructor(graph: GraphWriter, weights: Weights, precision: Precision) {
    this.graph = graph;
    this.weights = weights;
    this.precision = precision;
  }

  async tensor(name: string, shape: number[]): Promise<Value> {
    return this.graph.weight(await this.weights.read(name, shape), shape);
  }

  /** PyTorch's `Linear`, with a bias if the checkpoint has one. */
  async linear(
    name: string,
    input: Value,
    from: number,
    to: number,
    precision = this.precision,
  ): Promise<Value> {
    const bias = this.weights.has(`${name}.bias`) ? [await this.tensor(`${name}.bias`, [to])] : [];
    const matrix = await this.weights.read(`${name}.weight`, [to, from]);
    if (precision === 'fp32' || from % BLOCK !== 0) {
      return this.graph.op('Gemm', [input, await this.graph.weight(matrix, [to, from]), ...bias], {
        transB: 1,
      });
    }
    const { levels, scales } = quantize(matrix);
    const stored = [
      await this.graph.weight(levels, [to, from / BLOCK, BLOCK]),
      await this.graph.weight(scales, [to, from / BLOCK]),
    ];
    const optional = bias.length > 0 ? ['', '', ...bias] : [];
    return this.graph.op('com.microsoft.MatMulNBits', [input, ...stored, ...optional], {
      K: from,
      N: to,
      bits: 8,
      block_size: BLOCK,
      accuracy_level: 4,
    });
  }
}

function quantize(matrix: Float32Array): { levels: Uint8Array; scales: Float32Array } {
  const levels = new Uint8Array(matrix.length);
  const scales = new Float32Array(matrix.length / BLOCK);
  for (let block = 0; block < scales.length; block++) {
    const start = block * BLOCK;
    let largest = 0;
    for (let i = start; i < start + BLOCK; i++) largest = Math.max(largest, Math.abs(matrix[i] as number));
    const scale = largest / 127 || 1;
    scales[block] = scale;
    for (let i = start; i < start + BLOCK; i++) levels[i] = (matrix[i] as number) / scale + 128.5;
  }
  return { levels, scales };
}
