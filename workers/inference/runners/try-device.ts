import { GraphWriter } from '../graphs/graph-writer.ts';
import type { Device } from '../host-options.ts';
import { openSession } from './session.ts';

const WIDTH = 512;
const PRODUCTS = 6;

/** Multiplies matrices on a device, and gives the processor time that this took, in microseconds. */
export async function tryDevice(device: Device): Promise<number> {
  const graph = new GraphWriter('');
  const matrix = graph.input('matrix', 'FLOAT', ['width', 'width']);
  let power = matrix;
  for (let count = 0; count < PRODUCTS; count++) power = graph.op('MatMul', [power, matrix]);
  graph.output('power', power);
  const run = await openSession(graph.toBytes(), device);

  async function costAt(width: number): Promise<number> {
    // Every power of this matrix is the matrix itself.
    const values = new Float32Array(width * width).fill(1 / width);
    const before = process.cpuUsage();
    const outputs = await run({ matrix: { values, shape: [width, width] } });
    const { user, system } = process.cpuUsage(before);
    if (outputs.power?.at(-1) !== values[0]) throw new Error('it gave a wrong product');
    return user + system;
  }

  // The first pass also compiles the device's programs.
  await costAt(WIDTH);
  return costAt(WIDTH);
}
