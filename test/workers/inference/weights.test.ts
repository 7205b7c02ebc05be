import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { toFloats } from '../../../workers/inference/checkpoints/stored-tensor.ts';
import { openWeights } from '../../../workers/inference/checkpoints/weights.ts';
import { toHalves } from '../../../workers/inference/graphs/layers.ts';
import { scratchFolder } from '../../support/cli.ts';
import { writeSafetensors } from '../../support/tiny-models.ts';

// Pickles in the protocol's text opcodes: `c` names a global, `(`...`t` makes a tuple, `R` calls, `Q` is a storage.
const tuple = (...numbers) => `(${numbers.map((number) => `I${number}\n`).join('')}t`;
const STORAGE = '(Vstorage\nctorch\nFloatStorage\nV0\nVcpu\nI7\ntQ';
const tensor = (offset, shape, strides) =>
  `ctorch._utils\n_rebuild_tensor_v2\n(${STORAGE}I${offset}\n${tuple(...shape)}${tuple(...strides)}tR`;
const dictionary = (entries) =>
  `ccollections\nOrderedDict\n)R(${Object.entries(entries)
    .map(([name, value]) => `V${name}\n${value}`)
    .join('')}u.`;
const NUMBERS = Buffer.from(Float32Array.of(0, 1, 2, 3, 4, 5, 6).buffer);

const FORMATS = {
  zip: (pickle) => zipSync({ 'archive/data.pkl': Buffer.from(pickle), 'archive/data/0': NUMBERS }),
  legacy: (pickle) =>
    Buffer.concat([
      Buffer.from('80028a0a6cfc9c46f9206aa850192e', 'hex'),
      Buffer.from(`I1001\n.}.${pickle}(V0\nl.`),
      Buffer.from(BigUint64Array.of(7n).buffer),
      NUMBERS,
    ]),
};

function fileWith(name, bytes) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, bytes);
  return path;
}

test.each(Object.keys(FORMATS))(
  'a %s pickle is read with its offsets, strides and old names',
  async (format) => {
    const pickle = dictionary({ turned: tensor(1, [3, 2], [1, 3]), 'norm.gamma': tensor(5, [2], [1]) });
    const weights = await openWeights([fileWith('pytorch_model.bin', FORMATS[format](pickle))]);
    expect([...(await weights.read('turned', [3, 2]))]).toEqual([1, 4, 2, 5, 3, 6]);
    expect([...(await weights.read('norm.weight', [2]))]).toEqual([5, 6]);
    await expect(weights.read('turned', [2, 3])).rejects.toThrow(/do not fit their config\.json/);
  },
);

test.each(Object.keys(FORMATS))('a %s pickle that asks to run something is refused', async (format) => {
  const marker = join(scratchFolder(), 'ran');
  const calls = {
    'os.system': `cos\nsystem\n(Vtouch ${marker}\ntR`,
    'builtins.eval': `Vbuiltins\nVeval\n\x93(V1\ntR`,
    'constructor.constructor': `cconstructor\nconstructor\n(Vreturn 1\ntR)R`,
  };
  for (const [name, call] of Object.entries(calls)) {
    const pickle = Buffer.from(dictionary({ weight: call }), 'latin1');
    const bytes =
      format === 'zip' ? FORMATS.zip(pickle) : Buffer.concat([FORMATS.legacy('').subarray(0, 24), pickle]);
    await expect(openWeights([fileWith('pytorch_model.bin', bytes)])).rejects.toThrow(`asks to run ${name}`);
  }
  expect(existsSync(marker)).toBe(false);
});

test('a git-lfs pointer or a file cut short is named, with the fix', async () => {
  const whole = join(scratchFolder(), 'whole.safetensors');
  writeSafetensors(whole, { weight: { shape: [4], values: Float32Array.of(1, 2, 3, 4) } });
  const pointer = 'version https://git-lfs.github.com/spec/v1\n';
  for (const path of [
    fileWith('model.safetensors', pointer),
    fileWith('pytorch_model.bin', pointer),
    fileWith('model.safetensors', readFileSync(whole).subarray(0, -1)),
  ]) {
    await expect(openWeights([path])).rejects.toThrow(/cannot be read .*git-lfs/);
  }
});

test('a number survives fp16 to within half a step', () => {
  const roundTrip = (value) =>
    toFloats(new Uint8Array(toHalves(Float32Array.of(value), 1, 1).buffer), 'F16')[0];
  fc.assert(
    fc.property(fc.integer({ min: -1e6, max: 1e6 }), fc.integer({ min: -46, max: -5 }), (digits, power) => {
      const value = digits * 2 ** power;
      expect(Math.abs(roundTrip(value) - value)).toBeLessThanOrEqual(
        Math.max(Math.abs(value) / 2048, 2 ** -25),
      );
    }),
    { seed: 1 },
  );
  expect(roundTrip(-70_000)).toBe(Number.NEGATIVE_INFINITY);
});
