import { expect, test } from 'vitest';
import { quantizeWeights } from '../../../workers/inference/graphs/int8.ts';
import { scratchFolder } from '../../support/cli.ts';
import { largestGap, preparedFinbert, scoreText, testHost } from '../../support/model-host.ts';
import { writeTinyChatModel, writeTinyFinbert } from '../../support/tiny-models.ts';

const TEXT = 'Revenue rose 4% in the quarter. We expect a loss in the quarter.';
const sentencesOf = async (finbert) => (await scoreText(finbert, TEXT)).sentences;

function tame(tensors) {
  for (const [name, { values }] of Object.entries(tensors)) {
    if (/(dense|query|key|value)\.weight$/.test(name)) values.set(values.map((value) => value / 3));
  }
}

/** One huge channel that the next products ignore: harmless in fp32, but it takes much of int8's range. */
const withOutlier = (size) => (tensors) => {
  tensors['bert.encoder.layer.0.output.LayerNorm.bias'].values[0] = size;
  for (const part of ['query', 'key', 'value']) {
    const { values, shape } = tensors[`bert.encoder.layer.1.attention.self.${part}.weight`];
    for (let row = 0; row < shape[0]; row++) values[row * shape[1]] = 0;
  }
  tensors['bert.encoder.layer.1.attention.output.dense.bias'].values[0] = -size;
};

test('a channel hundreds of times the size of the rest does not cost int8 its agreement', async () => {
  const folder = writeTinyFinbert(scratchFolder(), { change: withOutlier(300) });
  const [int8, exact] = [await preparedFinbert(folder, { precision: 'int8' }), await preparedFinbert(folder)];
  const gap = largestGap(await sentencesOf(int8), await sentencesOf(exact));
  expect(gap).toBeLessThan(0.02);
});

test('no two neighbouring int8 weights can overflow a 16-bit sum', () => {
  const matrix = Float32Array.from({ length: 64 * 50 }, (_, at) => Math.sin(at * at));
  const { levels } = quantizeWeights(matrix, new Float32Array(64).fill(1), 50);
  const sums = Array.from({ length: 32 * 50 }, (_, at) => {
    const first = Math.floor(at / 50) * 100 + (at % 50);
    return Math.abs(levels[first] + levels[first + 50]);
  });
  expect(Math.max(...sums)).toBeGreaterThanOrEqual(126);
  expect(Math.max(...sums) * 255).toBeLessThan(2 ** 15);
});

test('int8 is taken where it agrees with fp32, and the verdict is remembered', async () => {
  const folder = writeTinyFinbert(scratchFolder(), { change: tame });
  const cacheDir = scratchFolder();
  const finbert = await preparedFinbert(folder, { cacheDir, precision: 'auto' });
  expect(finbert.spec.precision).toBe('int8');
  const gap = largestGap(await sentencesOf(finbert), await sentencesOf(await preparedFinbert(folder)));
  expect(gap).toBeGreaterThan(0);
  expect(gap).toBeLessThan(0.02);

  const later = testHost({ cacheDir, precision: 'auto' });
  expect((await (await later.findEncoder(folder)).prepare()).spec).toEqual(finbert.spec);
  expect(later.steps).toEqual([]);
});

test('int8 is turned down where it disagrees, unless it is asked for', async () => {
  const folder = writeTinyFinbert(scratchFolder(), { change: withOutlier(1e6) });
  const said = [];
  const cacheDir = scratchFolder();
  const chosen = await preparedFinbert(folder, {
    cacheDir,
    precision: 'auto',
    say: (line) => said.push(line),
  });
  expect(chosen.spec.precision).toBe('fp32');
  expect(said).toEqual([expect.stringMatching(/runs in fp32.*int8 moved a probability by up to 0\.\d+/)]);

  const forced = await preparedFinbert(folder, { cacheDir, precision: 'int8' });
  expect(forced.spec.precision).toBe('int8');
  expect(largestGap(await sentencesOf(forced), await sentencesOf(chosen))).toBeGreaterThan(0.06);
});

test("a chat model's int8 is compared with fp32 too", async () => {
  const host = testHost({ precision: 'auto' });
  const { spec } = await (await host.findDecoder(writeTinyChatModel(scratchFolder()))).prepare();
  const gap = Number(/by up to (\d\.\d+)/.exec(host.said[0])[1]);
  expect(gap).toBeGreaterThan(0.06);
  expect(spec.precision).toBe('fp32');
});

test('the fp16 graph is near fp32', async () => {
  const folder = writeTinyFinbert(scratchFolder());
  const half = await sentencesOf(await preparedFinbert(folder, { precision: 'fp16' }));
  const gap = largestGap(half, await sentencesOf(await preparedFinbert(folder)));
  expect(gap).toBeGreaterThan(0);
  expect(gap).toBeLessThan(0.005);
});

test('other weights in the same folder are another revision', async () => {
  const folder = scratchFolder();
  const host = testHost();
  const prepared = async (seed) => (await host.findEncoder(writeTinyFinbert(folder, { seed }))).prepare();
  const [first, second] = [await prepared(1), await prepared(2)];
  expect(second.spec.revision).not.toBe(first.spec.revision);
  expect(second.graph.folder).not.toBe(first.graph.folder);
});
