import type { Int8Precision } from '../host-options.ts';
import type { GraphWriter, Value } from './graph-writer.ts';

/** The most channels that are rotated together, and the share of each product's channels that stays in fp32. */
export const INT8_GRADES: Record<Int8Precision, { block: number; exactShare: number }> = {
  int8: { block: 32, exactShare: 0 },
  'int8-fine': { block: 128, exactShare: 1 / 64 },
  'int8-finer': { block: 128, exactShare: 1 / 8 },
};
const BAND_ROWS = 32;
const TOP_LEVEL = 127;
/**
 * An x86 processor without VNNI adds each two neighbouring products in 16 bits, and clips. Two weights of one sign
 * that sum to no more than this, and to 128 once rounded, never get there, so every processor gives one result.
 */
const TOP_PAIR = 127;

/** `matrix` is [to, from], and is overwritten. */
export type Multiply = (input: Value, matrix: Float32Array, from: number, to: number) => Promise<Value>;

/** Activations as bytes, with what one level is worth in each row, and what each channel was divided by. */
interface QuantizedRows {
  levels: Value;
  steps: Value;
  /** Zero for a channel that stays in fp32. */
  balance: Float32Array;
}

/**
 * Matrix products in 8 bits. Each token has a scale of its own, so no result depends on its batch. A few channels
 * are far larger than the rest and would use up the range. So the weights take over half of each channel's size,
 * and both sides are then rotated by a Hadamard matrix, which spreads what is left. Neither changes the product.
 * The finer grades first take the largest channels out, and multiply those in fp32.
 */
export function int8Products(
  graph: GraphWriter,
  allSquares: Float32Array,
  precision: Int8Precision,
): Multiply {
  const grade = INT8_GRADES[precision];
  const quantized = new Map<Value, QuantizedRows>();
  /** Of the channels of the inputs that are still to come. */
  let squares = allSquares;
  const zero = (): Value => graph.constant(Uint8Array.of(128), []);

  async function multiply(input: Value, matrix: Float32Array, from: number, to: number): Promise<Value> {
    const rows = quantized.get(input) ?? quantizeRows(input, nextBalance(matrix, from));
    quantized.set(input, rows);
    const exact = [...rows.balance.keys()].filter((channel) => rows.balance[channel] === 0);
    const exactWeights = columnsOf(matrix, exact, from, to);
    const { levels, scales } = quantizeWeights(matrix, rows.balance, to, grade.block);
    const product = graph.op('com.microsoft.MatMulIntegerToFloat', [
      rows.levels,
      await graph.weight(levels, [from, to]),
      graph.number(1),
      await graph.weight(scales, [to]),
      zero(),
    ]);
    const scaled = graph.op('Mul', [product, rows.steps]);
    if (exact.length === 0) return scaled;
    const exactRows = graph.op('Gather', [input, graph.integers(exact)], { axis: 1 });
    return graph.op('Gemm', [exactRows, await graph.weight(exactWeights, [to, exact.length]), scaled], {
      transB: 1,
    });
  }

  function nextBalance(matrix: Float32Array, from: number): Float32Array {
    const activations = floored(squares.subarray(0, from));
    squares = squares.subarray(from);
    const columns = new Float32Array(from);
    for (let start = 0; start < matrix.length; start += from)
      for (let i = 0; i < from; i++) columns[i] = (columns[i] as number) + (matrix[start + i] as number) ** 2;
    const balance = floored(columns).map((column, i) => ((activations[i] as number) / column) ** 0.25);
    const bySize = [...activations.keys()].sort(
      (a, b) => (activations[b] as number) - (activations[a] as number),
    );
    for (const channel of bySize.slice(0, Math.ceil(from * grade.exactShare))) balance[channel] = 0;
    return balance;
  }

  function quantizeRows(input: Value, balance: Float32Array): QuantizedRows {
    const width = balance.length;
    const inverse = balance.map((size) => (size === 0 ? 0 : 1 / size));
    const balanced = graph.op('Mul', [input, graph.constant(inverse, [width])]);
    const block = blockFor(width, grade.block);
    const rotation = Float32Array.from({ length: block * block }, (_, at) => Number(at % (block + 1) === 0));
    rotate(rotation, block);
    const blocks = [graph.reshape(balanced, [-1, block]), graph.constant(rotation, [block, block])];
    const rows = graph.reshape(graph.op('MatMul', blocks), [-1, width]);
    const extreme = (which: string): Value => graph.op(`Reduce${which}`, [rows, graph.integers([1])]);
    const peaks = graph.op('Max', [extreme('Max'), graph.op('Neg', [extreme('Min')]), graph.number(1e-20)]);
    const steps = graph.op('Mul', [peaks, graph.number(1 / TOP_LEVEL)]);
    const zeros = graph.op('Expand', [zero(), graph.op('Shape', [rows], { end: 1 })]);
    const levels = graph.op('QuantizeLinear', [rows, graph.reshape(steps, [-1]), zeros], { axis: 0 });
    return { levels, steps, balance };
  }
  return multiply;
}

/** In units of the median, and never near zero: a channel that the probe texts left silent may speak later. */
function floored(squares: Float32Array): Float32Array {
  const median = squares.toSorted()[squares.length >> 1] || 1;
  return squares.map((square) => square / median + 0.25);
}

/** The largest power of two that divides `width`, within the limit. */
function blockFor(width: number, limit: number): number {
  return Math.min(limit, width & -width);
}

function columnsOf(matrix: Float32Array, channels: number[], from: number, to: number): Float32Array {
  const columns = new Float32Array(to * channels.length);
  for (let output = 0, at = 0; output < to; output++)
    for (const channel of channels) columns[at++] = matrix[output * from + channel] as number;
  return columns;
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

/** `levels` is [from, to]. */
export function quantizeWeights(
  matrix: Float32Array,
  balance: Float32Array,
  to: number,
  block = INT8_GRADES.int8.block,
): { levels: Int8Array; scales: Float32Array } {
  const from = balance.length;
  const levels = new Int8Array(matrix.length);
  const scales = new Float32Array(to);
  for (let output = 0; output < to; output++) {
    const row = matrix.subarray(output * from, (output + 1) * from);
    for (let i = 0; i < from; i++) row[i] = (row[i] as number) * (balance[i] as number);
    rotate(row, blockFor(from, block));
    let peak = 0;
    for (let i = 0; i < from; i += 2) {
      const [a, b] = [row[i] as number, row[i + 1] ?? 0];
      peak = Math.max(peak, Math.abs(a), Math.abs(b), Math.abs(a + b));
    }
    const scale = peak / TOP_PAIR || 1;
    scales[output] = scale;
    for (let i = 0; i < from; i++) levels[output * from + i] = Math.floor((row[i] as number) / scale + 0.5);
  }
  return { levels: transposed(levels, to, from), scales };
}

/** A band of rows at a time, so that both the reads and the writes stay in the processor's cache. */
function transposed(matrix: Int8Array, rows: number, columns: number): Int8Array {
  const result = new Int8Array(matrix.length);
  for (let band = 0; band < rows; band += BAND_ROWS) {
    const end = Math.min(band + BAND_ROWS, rows);
    for (let column = 0; column < columns; column++)
      for (let row = band; row < end; row++)
        result[column * rows + row] = matrix[row * columns + column] as number;
  }
  return result;
}
