import type { Weights } from '../checkpoints/weights.ts';
import { isInt8, type Precision } from '../host-options.ts';
import type { GraphWriter, Value } from './graph-writer.ts';
import { int8Products, type Multiply } from './int8.ts';

const SMALLEST_NORMAL = 2 ** -14;
const INFINITY_BITS = 0x7c00;
/** The difference between the two formats' exponent biases, in place. */
const REBIAS = (127 - 15) << 10;

/** Turns a checkpoint's named tensors into parts of a graph. Activations hold a token to a row. */
export class Layers {
  private readonly int8Product: Multiply | undefined;
  /** The inputs of the products that int8 would take, in order. */
  private readonly metered = new Set<Value>();

  constructor(
    readonly graph: GraphWriter,
    readonly weights: Weights,
    readonly precision: Precision,
    squares: Float32Array = new Float32Array(),
  ) {
    this.int8Product = isInt8(precision) ? int8Products(graph, squares, precision) : undefined;
  }

  async tensor(name: string, shape: number[]): Promise<Value> {
    return this.graph.weight(await this.weights.read(name, shape), shape);
  }

  /** Gives a matrix's rows by their numbers. In int8, a matrix that was saved as bf16 stays so, at half the size. */
  async table(name: string, shape: number[]): Promise<(rows: Value) => Value> {
    const { graph } = this;
    const values = await this.weights.read(name, shape);
    const halves = isInt8(this.precision) ? asBf16(values) : undefined;
    const table = await (halves ? graph.weight(halves, shape, 'BFLOAT16') : graph.weight(values, shape));
    return (rows) => graph.cast(graph.op('Gather', [table, rows]), 'FLOAT');
  }

  /** PyTorch's `Linear`, with a bias if the checkpoint has one. */
  async linear(name: string, input: Value, from: number, to: number, alwaysExact = false): Promise<Value> {
    const precision = alwaysExact ? 'fp32' : this.precision;
    if (!alwaysExact) this.metered.add(input);
    const bias = this.weights.has(`${name}.bias`) ? [await this.tensor(`${name}.bias`, [to])] : [];
    const matrix = await this.weights.read(`${name}.weight`, [to, from]);
    if (precision === 'fp32') {
      return this.graph.op('Gemm', [input, await this.graph.weight(matrix, [to, from]), ...bias], {
        transB: 1,
      });
    }
    const product = this.int8Product
      ? await this.int8Product(input, matrix, from, to)
      : await this.fp16Product(input, matrix, from, to);
    return bias.length > 0 ? this.graph.op('Add', [product, ...bias]) : product;
  }

  /** Adds the output `squares`: for each channel of those inputs, the sum of its squares over the tokens. */
  addMeters(): void {
    const { graph } = this;
    const sums = [...this.metered].map((input) =>
      graph.op('ReduceSumSquare', [input, graph.integers([0])], { keepdims: 0 }),
    );
    graph.output('squares', graph.op('Concat', sums, { axis: 0 }));
  }

  /** Only the products are in fp16: sums and norms would overflow it. */
  private async fp16Product(input: Value, matrix: Float32Array, from: number, to: number): Promise<Value> {
    const { graph } = this;
    const weights = await graph.weight(toHalves(matrix, from, to), [from, to]);
    return graph.cast(graph.op('MatMul', [graph.cast(input, 'FLOAT16'), weights]), 'FLOAT');
  }
}

/** Nothing if that would change any number. */
function asBf16(values: Float32Array): Uint16Array | undefined {
  const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(bits.length);
  for (let i = 0; i < bits.length; i++) {
    if ((bits[i] as number) & 0xffff) return undefined;
    halves[i] = (bits[i] as number) >>> 16;
  }
  return halves;
}

/** A [to, from] matrix as the bits of a [from, to] matrix of fp16 numbers, each rounded to the nearest. */
export function toHalves(matrix: Float32Array, from: number, to: number): Uint16Array {
  const bits = new Uint32Array(matrix.buffer, matrix.byteOffset, matrix.length);
  const halves = new Uint16Array(matrix.length);
  for (let output = 0, at = 0; output < to; output++) {
    for (let input = 0; input < from; input++, at++) {
      const single = bits[at] as number;
      const size = Math.abs(matrix[at] as number);
      const magnitude =
        size < SMALLEST_NORMAL
          ? Math.round(size * 2 ** 24)
          : Math.min((((single & 0x7fffffff) + 0x1000) >>> 13) - REBIAS, INFINITY_BITS);
      halves[input * to + output] = ((single >>> 16) & 0x8000) | magnitude;
    }
  }
  return halves;
}
