import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { freePort } from '../support/free-port.ts';

const scratch = (...parts) => join(process.env.REFERENCE_SCRATCH, ...parts);

export async function startLlama(context) {
  const port = await freePort();
  const flags = ['--port', port, '--ctx-size', context, '--parallel', '1', '--threads', '1', '--metrics'];
  const server = spawn(scratch('llama', 'bin', 'llama-server'), ['-m', scratch('smollm2.gguf'), ...flags], {
    stdio: 'ignore',
  });
  onTestFinished(() => server.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  await vi.waitFor(async () => expect((await fetch(`${url}/health`)).ok).toBe(true), { timeout: 60_000 });
  const tokensComputed = async () =>
    Number(/^llamacpp:prompt_tokens_total (\d+)/m.exec(await (await fetch(`${url}/metrics`)).text())[1]);
  return { url, tokensComputed };
}
