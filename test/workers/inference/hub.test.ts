import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { InputError, OutageError } from '../../../core/errors.ts';
import { jsonLines, scratchFolder, startTribunal, tribunal } from '../../support/cli.ts';
import { COMMIT, HUB_MODEL, startHub } from '../../support/hub-server.ts';
import { testHost } from '../../support/model-host.ts';
import { writeTinyChatModel, writeTinyFinbert } from '../../support/tiny-models.ts';

const PART = 5000;

/** Large enough for its download to be announced. */
function largerFinbert() {
  return writeTinyFinbert(scratchFolder(), {
    logits: [0, 5, 0],
    change: (tensors) => Object.assign(tensors, { spare: { shape: [5e5], values: new Float32Array(5e5) } }),
  });
}

function toneArguments(cacheDir) {
  const input = join(scratchFolder(), 'release.txt');
  writeFileSync(input, 'Revenue rose in the quarter.');
  const model = ['--finbert-model', HUB_MODEL, '--precision', 'fp32', '--device', 'cpu'];
  return ['tone', input, '--json', '--cache-dir', cacheDir, ...model];
}

const prepare = async (host) => (await host.findEncoder(HUB_MODEL)).prepare();
const downloaded = (cacheDir) => join(cacheDir, 'hub', 'acme--tiny', COMMIT);

test('HF_ENDPOINT and HF_TOKEN fetch a model, size first, and HF_HUB_OFFLINE then runs it', async () => {
  const hub = await startHub(largerFinbert(), { token: 'hf_secret' });
  const args = toneArguments(scratchFolder());
  const env = { HF_ENDPOINT: hub.endpoint, HF_TOKEN: 'hf_secret', HF_HUB_OFFLINE: '' };
  const offline = { env: { ...env, HF_HUB_OFFLINE: '1' } };

  const tooEarly = await tribunal(args, offline);
  expect(tooEarly).toMatchObject({ code: 1, stderr: expect.stringContaining('HF_HUB_OFFLINE is set') });
  expect(hub.requests).toEqual([]);

  const first = await tribunal(args, { env });
  expect(jsonLines(first.stdout)).toMatchObject([{ label: 'positive', tone: 1 }]);
  expect(first.stderr).toMatch(/^Downloading acme\/tiny \(2\.\d+ MB\)/);
  expect(first.stderr).not.toContain('hf_secret');
  expect(hub.downloads.map(({ authorization }) => authorization)).toEqual([undefined]);

  hub.requests.length = 0;
  expect(await tribunal(args, offline)).toEqual({ code: 0, stdout: first.stdout, stderr: '' });
  expect(hub.requests).toEqual([]);
});

test('Ctrl-C ends a download, and the next run asks only for the rest', async () => {
  const hub = await startHub(largerFinbert());
  const cacheDir = scratchFolder();
  const options = { env: { HF_ENDPOINT: hub.endpoint, HF_HUB_OFFLINE: '' } };
  hub.deliver = (response, bytes) => response.write(bytes.subarray(0, PART));
  const running = startTribunal(toneArguments(cacheDir), options);
  const partial = join(downloaded(cacheDir), 'model.safetensors.partial');
  await vi.waitFor(() => expect(statSync(partial).size).toBe(PART), { timeout: 60_000 });
  running.child.kill('SIGINT');
  expect((await running.done).code).not.toBe(0);

  hub.deliver = (response, bytes) => response.end(bytes);
  expect((await tribunal(toneArguments(cacheDir), options)).code).toBe(0);
  expect(hub.downloads.map(({ range }) => range)).toEqual([undefined, `bytes=${PART}-`]);
});

test('a connection that breaks again and again is resumed while it makes headway', async () => {
  const hub = await startHub(writeTinyFinbert(scratchFolder()));
  const part = Math.ceil(hub.files.get('model.safetensors').length / 7);
  const cacheDir = scratchFolder();
  const partial = join(downloaded(cacheDir), 'model.safetensors.partial');
  hub.deliver = async (response, bytes) => {
    if (bytes.length <= part) return response.end(bytes);
    response.write(bytes.subarray(0, part));
    await vi.waitFor(() => expect(statSync(partial).size).toBe(part * hub.downloads.length), {
      timeout: 60_000,
    });
    return response.destroy();
  };
  const { spec } = await prepare(testHost({ hub: hub.settings, cacheDir }));
  expect(spec).toEqual({ name: HUB_MODEL, revision: COMMIT, server: 'embedded', precision: 'fp32' });
  expect(hub.downloads).toHaveLength(7);
});

test('a file with the wrong checksum is an outage, and is not kept', async () => {
  const hub = await startHub(writeTinyFinbert(scratchFolder()));
  const cacheDir = scratchFolder();
  const host = testHost({ hub: hub.settings, cacheDir });
  hub.deliver = (response, bytes) => response.end(Buffer.from(bytes).fill(7, PART, PART + 4));
  const error = await prepare(host).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(OutageError);
  expect(error.message).toContain('model.safetensors arrived with the wrong checksum');
  expect(readdirSync(downloaded(cacheDir)).filter((file) => file.startsWith('model'))).toEqual([]);

  hub.deliver = (response, bytes) => response.end(bytes);
  expect(existsSync((await prepare(host)).graph.folder)).toBe(true);
});

test('a misspelt name is bad input, and a gated model asks for a token', async () => {
  const hub = await startHub(writeTinyFinbert(scratchFolder()), { token: 'hf_secret' });
  const host = testHost({ hub: { ...hub.settings, token: undefined } });
  await expect(host.findEncoder('acme/tyni')).rejects.toBeInstanceOf(InputError);
  await expect(host.findEncoder(HUB_MODEL)).rejects.toThrow(/gated.*HF_TOKEN/);
});

test('a gated model that was first tried without a token downloads once the token is set', async () => {
  const hub = await startHub(writeTinyFinbert(scratchFolder()), { token: 'hf_secret' });
  const cacheDir = scratchFolder();
  const hostWith = (token) => testHost({ hub: { ...hub.settings, token }, cacheDir });
  await expect(prepare(hostWith(undefined))).rejects.toThrow(/gated/);
  // Its config is now in the cache, so the next try without a token gets as far as the weights.
  await hostWith('hf_secret').findEncoder(HUB_MODEL);
  await expect(prepare(hostWith(undefined))).rejects.toThrow(/gated/);

  expect((await prepare(hostWith('hf_secret'))).spec.revision).toBe(COMMIT);
  expect(hub.downloads).toHaveLength(1);
});

test.each([
  ['another architecture', { model_type: 'mamba' }, /model_type "mamba".*--llm-url/],
  ['a quantized checkpoint', { quantization_config: { bits: 4 } }, /quantization_config.*--llm-url/],
  [
    'too large a model',
    { hidden_size: 65_536, intermediate_size: 262_144, num_hidden_layers: 400 },
    /needs about [\d.]+ TB of memory.*--llm-url/,
  ],
])('%s is refused before its weights download', async (_, config, message) => {
  const hub = await startHub(writeTinyChatModel(scratchFolder(), { config }));
  await expect(testHost({ hub: hub.settings }).findDecoder(HUB_MODEL)).rejects.toThrow(message);
  expect(hub.requests.map(({ url }) => url).filter((url) => url.includes('/resolve/'))).toEqual([
    `/${HUB_MODEL}/resolve/${COMMIT}/config.json`,
  ]);
});
