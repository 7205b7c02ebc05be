// `run` on distinct texts of 20,000 characters against an instant server, with everything stored.
// BENCH_PEER is a command that is given the server's address, the model and the file, and prints {calls, seconds}.
import { exec } from 'node:child_process';
import { createWriteStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { releases } from '../support/desk.ts';
import { installation } from '../support/installation.ts';

const ROWS = Number(process.env.BENCH_ROWS ?? 18_420);
const WORDS =
  'revenue margin demand outlook costs orders growth quarter segment pricing supply customers cash'.split(
    ' ',
  );

function* lines() {
  let state = 1;
  const next = (range) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % range;
  };
  const sentence = () =>
    `The ${Array.from({ length: 14 }, () => WORDS[next(WORDS.length)]).join(' ')} rose ${next(90)}%.`;
  const paragraphs = Array.from({ length: 5000 }, () => Array.from({ length: 4 }, sentence).join(' '));
  for (const row of releases(ROWS)) {
    let { text } = row;
    while (text.length < 20_000) text += `\n\n${paragraphs[next(paragraphs.length)]}`;
    yield `${JSON.stringify({ ...row, text: text.slice(0, 20_000) })}\n`;
  }
}

async function site(store) {
  const made = await installation({ store, server: { keepCalls: false } });
  await pipeline(lines(), createWriteStream(join(made.folder, 'rows.jsonl')));
  return made;
}

test.each(['redis', 'embedded'])('the pipeline on %s', async (store) => {
  const { start, server } = await site(store);
  const started = performance.now();
  const { child, done } = start(['run', 'rows.jsonl']);
  let peakMegabytes = null;
  const watching = setInterval(() => {
    if (process.platform !== 'linux' || child.exitCode !== null) return;
    peakMegabytes =
      Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1] / 1000) ||
      peakMegabytes;
  }, 500);
  const { code, stderr } = await done.finally(() => clearInterval(watching));
  const seconds = (performance.now() - started) / 1000;
  expect([code, server.callCount], stderr).toEqual([0, 3 * ROWS]);
  console.log({
    store,
    seconds: +seconds.toFixed(1),
    callsPerSecond: Math.round((3 * ROWS) / seconds),
    peakMegabytes,
  });
});

test.runIf(process.env.BENCH_PEER)('the peer', async () => {
  const { server, folder } = await site('embedded');
  const { stdout } = await promisify(exec)(`${process.env.BENCH_PEER} ${server.url} test-model rows.jsonl`, {
    cwd: folder,
  });
  const { calls, seconds } = JSON.parse(stdout);
  expect(calls).toBe(3 * ROWS);
  console.log({ peer: true, seconds, callsPerSecond: Math.round(calls / seconds) });
});
