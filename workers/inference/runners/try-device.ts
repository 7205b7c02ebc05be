import { GraphWriter } from '../graphs/graph-writer.ts';
import type { Device } from '../host-options.ts';
import { openSession } from './session.ts';

const WIDTH = 256;
const PRODUCTS = 8;

/** Multiplies matrices on a device, and gives the processor time that this took, in milliseconds. */
export async function tryDevice(device: Device, inFp16: boolean): Promise<number> {
  const graph = new GraphWriter('');
  const matrix = graph.cast(graph.input('matrix', 'FLOAT', [WIDTH, WIDTH]), inFp16 ? 'FLOAT16' : 'FLOAT');
  let power = matrix;
  for (let count = 0; count < PRODUCTS; count++) power = graph.op('MatMul', [power, matrix]);
  graph.output('power', graph.cast(power, 'FLOAT'));
  const run = await openSession(graph.toBytes(), device);

  // Every power of this matrix is the matrix itself.
  const feeds = {
    matrix: { values: new Float32Array(WIDTH * WIDTH).fill(1 / WIDTH), shape: [WIDTH, WIDTH] },
  };
  // The first pass also compiles the device's programs.
  await run(feeds);
  const before = process.cpuUsage();
  const outputs = await run(feeds);
  const { user, system } = process.cpuUsage(before);
  if (outputs.power?.at(-1) !== 1 / WIDTH) throw new Error('it gave a wrong product');
  return (user + system) / 1000;
}
