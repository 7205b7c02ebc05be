// A whole default run on a real llama.cpp, on six texts of 7,000 characters. Each side gets a fresh server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jsonLines, scratchFolder } from '../support/cli.ts';
import { freePort } from '../support/free-port.ts';
import { FILINGS, llamaCount, peer, report, rounded, timed, timedRun } from './measure.ts';

const TEXTS = Number(process.env.BENCH_RELEASES ?? 6);
const CHARACTERS = 7000;

/** Spread evenly over the filings that are long enough. */
async function chosenTexts() {
  const rows = jsonLines((await timed(['inspect', FILINGS, '--json'])).stdout);
  const long = rows.filter(({ text }) => text?.length >= CHARACTERS);
  expect(long.length, 'filings of 7,000 characters in BENCH_FILINGS').toBeGreaterThanOrEqual(TEXTS);
  const lines = Array.from({ length: TEXTS }, (_, at) => {
    const { id, ticker, released_at, text } = long[Math.floor(((at + 0.5) * long.length) / TEXTS)];
    return JSON.stringify({ id, ticker, released_at, text: text.slice(0, CHARACTERS) });
  });
  const file = join(scratchFolder(), 'texts.jsonl');
  writeFileSync(file, lines.join('\n'));
  return file;
}

/** The seconds that `use` takes, with the server's own counts. */
async function onFreshServer(use) {
  const port = await freePort();
  const command = `exec ${process.env.BENCH_LLAMA_SERVER} --port ${port} --metrics`;
  const server = spawn(command, { shell: true, stdio: 'ignore' });
  onTestFinished(() => void server.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  await vi.waitFor(async () => expect((await fetch(`${url}/health`)).ok).toBe(true), { timeout: 60_000 });
  const { seconds } = await use(`${url}/v1`);
  const tokensRead = await llamaCount(url, 'prompt_tokens');
  const tokensWritten = await llamaCount(url, 'tokens_predicted');
  server.kill('SIGKILL');
  await once(server, 'exit');
  return { seconds, tokensRead, tokensWritten };
}

test.runIf(process.env.BENCH_LLAMA_SERVER)('a whole run on llama.cpp', async () => {
  const file = await chosenTexts();
  const own = await onFreshServer((url) => timedRun(file, '--no-finbert', '--llm-url', url));
  report('a run on llama.cpp', own);
  if (!process.env.BENCH_CALLS_PEER) return;
  const other = await onFreshServer(async (url) => (await peer('BENCH_CALLS_PEER', [url, 'any', file]))[0]);
  report('llama.cpp peer', { ...other, ratio: rounded(other.seconds / own.seconds) });
});
