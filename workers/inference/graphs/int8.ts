import type { GraphWriter, Value } from './graph-writer.ts';

const MAX_BLOCK = 64;
const TOP_LEVEL = 127;
/**
 * An x86 processor without VNNI adds each two neighbouring products in 16 bits, and clips. Two weights of one sign
 * that sum to no more than this, and to 128 once rounded, never get there, so every processor gives one result.
 */
const TOP_PAIR = 127;

/** Activations as bytes, with the size of each row's largest number. */
interface QuantizedRows {
  levels: Value;
  peaks: Value;
}

/**
 * Matrix products in 8 bits. Each token has a scale of its own, so no result depends on its batch. A few channels
 * are far larger than the rest and would use up the range, so both sides are first rotated by a Hadamard matrix,
 * which spreads them out and leaves the product as it was.
 */
export class Int8Products {
  private readonly graph: GraphWriter;
  private readonly quantized = new Map<Value, QuantizedRows>();

  constructor(graph: GraphWriter) {
    this.graph = graph;
  }

  /** `matrix` is [to, from], and is overwritten. */
  async multiply(input: Value, matrix: Float32Array, from: number, to: number): Promise<Value> {
    const { graph } = this;
    const rows = this.quantized.get(input) ?? this.quantizeRows(input, from);
    this.quantized.set(input, rows);
    const { levels, scales } = quantizeWeights(matrix, from, to);
    const product = graph.op('com.microsoft.MatMulIntegerToFloat', [
      rows.levels,
      await graph.weight(levels, [from, to]),
      this.step(),
      await graph.weight(scales, [to]),
      this.zero(),
    ]);
    return graph.op('Mul', [product, rows.peaks]);
  }

  private quantizeRows(input: Value, width: number): QuantizedRows {
    const { graph } = this;
    const block = blockFor(width);
    const rotation = Float32Array.from({ length: block * block }, (_, at) => Number(at % (block + 1) === 0));
    rotate(rotation, block);
    const blocks = [graph.reshape(input, [-1, block]), graph.constant(rotation, [block, block])];
    const rows = graph.reshape(graph.op('MatMul', blocks), [-1, width]);
    const largest = graph.op('ReduceMax', [graph.op('Abs', [rows]), graph.integers([1])]);
    const peaks = graph.op('Add', [largest, graph.constant(Float32Array.of(1e-20), [])]);
    const levels = graph.op('QuantizeLinear', [graph.op('Div', [rows, peaks]), this.step(), this.zero()]);
    return { levels, peaks };
  }

  private step(): Value {
    return this.graph.constant(Float32Array.of(1 / TOP_LEVEL), []);
  }

  private zero(): Value {
    return this.graph.constant(Uint8Array.of(128), []);
  }
}

/** The largest power of two that divides `width`, within the limit. */
function blockFor(width: number): number {
  return Math.min(MAX_BLOCK, width & -width);
}

/** The Walsh-Hadamard transform of each block, in place. */
function rotate(values: Float32Array, block: number): void {
  for (let gap = 1; gap < block; gap *= 2) {
    for (let start = 0; start < values.length; start += 2 * gap) {
      for (let i = start; i < start + gap; i++) {
        const a = values[i] as number;
        const b = values[i + gap] as number;
        values[i] = (a + b) * Math.SQRT1_2;
        values[i + gap] = (a - b) * Math.SQRT1_2;
      }
    }
  }
}

function quantizeWeights(
  matrix: Float32Array,
  from: number,
  to: number,
): { levels: Int8Array; scales: Float32Array } {
  const levels = new Int8Array(matrix.length);
  const scales = new Float32Array(to);
  for (let output = 0; output < to; output++) {
    const row = matrix.subarray(output * from, (output + 1) * from);
    rotate(row, blockFor(from));
    let peak = 0;
    for (let i = 0; i < from; i += 2) {
      const [a, b] = [row[i] as number, row[i + 1] ?? 0];
      peak = Math.max(peak, Math.abs(a), Math.abs(b), Math.abs(a + b));
    }
    const scale = peak / TOP_PAIR || 1;
    scales[output] = scale;
    for (let i = 0; i < from; i++) levels[i * to + output] = Math.floor((row[i] as number) / scale + 0.5);
  }
  return { levels, scales };
}
