import { InputError, messageOf } from '../../core/errors.ts';
import { type Device, type HostOptions, isInt8 } from './host-options.ts';
import type { ModelProcess } from './process/model-process.ts';

const GPUS = ['cuda', 'webgpu'] as const;
const NEEDS = {
  cuda: "an NVIDIA GPU, with CUDA, cuDNN and onnxruntime-node's CUDA provider",
  webgpu: 'a GPU with a Vulkan, Metal or Direct3D 12 driver',
};
/** The runtime does not name its adapter. An emulated GPU shows itself by the processor time that it burns. */
const SOFTWARE_COST_MS = 30;

/** A device is tried in `process`, because a broken driver can take its process down. */
export async function chooseDevice(process: ModelProcess, options: HostOptions): Promise<Device> {
  const { device, precision } = options;
  if (device === 'cpu') return device;
  if (device !== 'auto' && isInt8(precision)) {
    throw new InputError(`int8 runs only on the CPU; drop --precision ${precision} or --device ${device}.`);
  }
  try {
    if (device !== 'auto') return await requireGpu(process, device, options);
    const chosen = (!isInt8(precision) && (await firstRealGpu(process, options))) || 'cpu';
    options.say(`Local models run on ${chosen === 'cpu' ? 'the CPU' : `the GPU (${chosen})`}.`);
    return chosen;
  } finally {
    await process.end();
  }
}

async function requireGpu(
  process: ModelProcess,
  device: (typeof GPUS)[number],
  { signal, precision }: HostOptions,
): Promise<Device> {
  try {
    await process.call('tryDevice', { device, inFp16: precision === 'fp16' });
    return device;
  } catch (error) {
    signal.throwIfAborted();
    // The runtime's message opens with its own source line.
    const cause = messageOf(error)
      .trim()
      .split('\n', 1)[0]
      ?.split(/\. |GenerateSourceCode /)
      .at(-1);
    const needs = NEEDS[device] + (precision === 'fp16' ? ', able to do --precision fp16' : '');
    throw new InputError(`--device ${device} needs ${needs} (${cause}); or pass --device cpu.`);
  }
}

async function firstRealGpu(
  process: ModelProcess,
  { signal, precision }: HostOptions,
): Promise<Device | undefined> {
  for (const device of GPUS) {
    const cost = await process
      .call('tryDevice', { device, inFp16: precision === 'fp16' })
      .catch(() => signal.throwIfAborted());
    if (typeof cost === 'number' && cost < SOFTWARE_COST_MS) return device;
  }
  return undefined;
}
