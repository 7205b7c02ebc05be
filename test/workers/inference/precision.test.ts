import { expect, test } from 'vitest';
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

/** One huge channel that the next products ignore: harmless in fp32, but it takes all of int8's range. */
function withOutlier(tensors) {
  tensors['bert.encoder.layer.0.output.LayerNorm.bias'].values[0] = 3000;
  for (const part of ['query', 'key', 'value']) {
    const { values, shape } = tensors[`bert.encoder.layer.1.attention.self.${part}.weight`];
    for (let row = 0; row < shape[0]; row++) values[row * shape[1]] = 0;
  }
  tensors['bert.encoder.layer.1.attention.output.dense.bias'].values[0] = -3000;
}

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
  const folder = writeTinyFinbert(scratchFolder(), { change: withOutlier });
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
  expect(gap).toBeGreaterThan(0.03);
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
