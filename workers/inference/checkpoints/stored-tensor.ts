/** A tensor in a weights file, whose numbers are read only when asked for. */
export interface StoredTensor {
  shape: number[];
  read(): Promise<Float32Array>;
}

/** `type` is as safetensors spells it. `bytes` must start on a multiple of four. */
export function toFloats(bytes: Uint8Array, type: string): Float32Array {
  if (type === 'F32') return new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  if (type !== 'BF16' && type !== 'F16') throw new Error(`it holds numbers of type ${type}`);
  const halves = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  if (type === 'BF16') {
    const bits = new Uint32Array(halves.length);
    for (let i = 0; i < halves.length; i++) bits[i] = (halves[i] as number) << 16;
    return new Float32Array(bits.buffer);
  }
  const floats = new Float32Array(halves.length);
  const values = Float32Array.from({ length: 2 ** 16 }, (_, bits) => halfToFloat(bits));
  for (let i = 0; i < halves.length; i++) floats[i] = values[halves[i] as number] as number;
  return floats;
}

function halfToFloat(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = (bits & 0x3ff) / 1024;
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

export function elementCount(shape: number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}
