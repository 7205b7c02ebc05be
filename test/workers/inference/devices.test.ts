import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { GRAPH_FILE } from '../../../workers/inference/graphs/built-graph.ts';
import { ModelProcess } from '../../../workers/inference/process/model-process.ts';
import { openClassifier } from '../../../workers/inference/runners/classifier.ts';
import { openSession } from '../../../workers/inference/runners/session.ts';
import { TokenTree } from '../../../workers/inference/runners/token-tree.ts';
import { findEmbeddedAgent } from '../../../workers/stages/agent/embedded-agent.ts';
import { scratchFolder } from '../../support/cli.ts';
import {
  largestGap,
  NEVER,
  preparedFinbert,
  questionsAbout,
  scoreText,
  testHost,
} from '../../support/model-host.ts';
import { writeTinyChatModel, writeTinyFinbert } from '../../support/tiny-models.ts';

const SOFTWARE_DRIVER = '/usr/lib/chromium/vk_swiftshader_icd.json';
const hasSoftwareGpu =
  existsSync(SOFTWARE_DRIVER) &&
  ['x86_64', 'aarch64'].some((cpu) => existsSync(`/usr/lib/${cpu}-linux-gnu/libvulkan.so.1`));

function onlyGpu(driver) {
  vi.stubEnv('VK_ICD_FILENAMES', driver);
  vi.stubEnv('CUDA_VISIBLE_DEVICES', '-1');
}
afterEach(() => vi.unstubAllEnvs().restoreAllMocks());

describe.runIf(hasSoftwareGpu || process.env.CI)(
  "WebGPU in software (needs Debian's chromium and libvulkan1)",
  { tags: ['slow'] },
  () => {
    test("FinBERT gives the CPU's probabilities, in fp16 only if the device proves it", async () => {
      onlyGpu(SOFTWARE_DRIVER);
      const folder = writeTinyFinbert(scratchFolder());
      const said = [];
      const gpu = await preparedFinbert(folder, {
        device: 'webgpu',
        precision: 'auto',
        say: (line) => said.push(line),
      });
      expect(gpu.device).toBe('webgpu');
      expect(said).toEqual([
        expect.stringMatching(`runs in ${gpu.spec.precision}: on the test texts, fp16 `),
      ]);
      const text =
        'Revenue rose 4% in the quarter. Profit fell 7% in the quarter. We expect a far longer sentence to take another path.';
      const [ours, exact] = [
        await scoreText(gpu, text),
        await scoreText(await preparedFinbert(folder), text),
      ];
      expect(largestGap(ours.sentences, exact.sentences)).toBeLessThan(
        gpu.spec.precision === 'fp32' ? 1e-4 : 0.02,
      );
    });

    test("an agent gives the CPU's answers", async () => {
      onlyGpu(SOFTWARE_DRIVER);
      const folder = writeTinyChatModel(scratchFolder());
      const answersOn = async (device) => {
        const agent = await (await findEmbeddedAgent(testHost({ device }), folder)).prepare();
        expect(agent.device).toBe(device);
        return Promise.all(questionsAbout('Sales rose.').map((question) => agent.ask(question, NEVER)));
      };
      const [gpu, cpu] = [await answersOn('webgpu'), await answersOn('cpu')];
      expect(largestGap(gpu, cpu, Math.log)).toBeLessThan(1e-2);
      expect(gpu.map(({ rationale }) => rationale)).toEqual(cpu.map(({ rationale }) => rationale));
    });

    test('auto never takes it, and says what it took', async () => {
      onlyGpu(SOFTWARE_DRIVER);
      const host = testHost({ device: 'auto' });
      const { graph } = await (await host.findEncoder(writeTinyFinbert(scratchFolder()))).prepare();
      expect(graph.device).toBe('cpu');
      expect(host.said).toEqual(['Local models run on the CPU.']);
    });
  },
);

test.runIf(process.platform === 'linux').each(['cuda', 'webgpu'])(
  'a missing %s is an error',
  async (device) => {
    onlyGpu(join(scratchFolder(), 'none.json'));
    const finding = testHost({ device }).findEncoder(writeTinyFinbert(scratchFolder()));
    await expect(finding).rejects.toThrow(new RegExp(`^--device ${device} needs .*--device cpu\\.$`));
  },
);

test('a model that fails on the GPU goes to the CPU under auto, and is an error if the GPU was asked for', async () => {
  const folder = writeTinyFinbert(scratchFolder());
  const { call } = ModelProcess.prototype;
  let failures = 0;
  vi.spyOn(ModelProcess.prototype, 'call').mockImplementation(async function (operation, input, options) {
    if (operation === 'tryDevice') return 1;
    if (operation !== 'probe' || input.device === 'cpu') return call.call(this, operation, input, options);
    failures++;
    throw new Error('out of memory');
  });
  const options = { cacheDir: scratchFolder(), precision: 'auto' };
  for (const _ of ['tried', 'remembered']) {
    expect((await preparedFinbert(folder, { ...options, device: 'auto' })).device).toBe('cpu');
    expect(failures).toBe(2);
  }
  await expect(preparedFinbert(folder, { ...options, device: 'cuda' })).rejects.toThrow(
    /out of memory.*--device cpu/,
  );
});

describe('when memory runs out', () => {
  /** A real session, behind a device that holds only so many tokens. */
  async function deviceHolding(tokens, { folder }) {
    const run = await openSession(join(folder, GRAPH_FILE), 'cpu');
    return vi.fn(async (feeds) => {
      if (feeds.ids.values.length > tokens) throw new Error('Failed to allocate memory for requested buffer');
      return run(feeds);
    });
  }

  test("FinBERT's batch shrinks and stays small, and one sentence that cannot fit is an error", async () => {
    const { graph } = await (await testHost().findEncoder(writeTinyFinbert(scratchFolder()))).prepare();
    const sentences = [...'abcdefgh'].map((letter) => `revenue rose ${letter}`);
    const classify = async (run) => (await (await openClassifier(graph, run))(sentences)).flat();
    const small = await deviceHolding(12, graph);
    expect(largestGap(await classify(small), await classify(await deviceHolding(99, graph)))).toBeLessThan(
      1e-6,
    );
    expect(small.mock.calls.map(([{ ids }]) => ids.shape[0])).toEqual([8, 4, 2, 2, 2, 2]);
    await expect(classify(await deviceHolding(4, graph))).rejects.toThrow('Failed to allocate');
  });

  test('a prompt is read in smaller parts', async () => {
    const { graph } = await (await testHost().findDecoder(writeTinyChatModel(scratchFolder()))).prepare();
    const logitsWith = async (tokens) => {
      const tree = new TokenTree(graph.architecture, await deviceHolding(tokens, graph), 'cpu');
      const last = tree.extend(undefined, [...Array(90).keys()]);
      return [...(await tree.advance([last], NEVER)).get(last)];
    };
    expect(await logitsWith(10)).toEqual((await logitsWith(99)).map((logit) => expect.closeTo(logit, 3)));
  });
});
