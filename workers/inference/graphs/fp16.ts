const SMALLEST_NORMAL = 2 ** -14;
const INFINITY_BITS = 0x7c00;
/** The difference between the two formats' exponent biases, in place. */
const REBIAS = (127 - 15) << 10;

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
