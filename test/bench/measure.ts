import { exec } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { jsonLines, scratchFolder, startTribunal } from '../support/cli.ts';
import { seeded } from '../support/simulated-agents.ts';

/** Real filings, or else the fictional examples. */
export const FILINGS =
  process.env.BENCH_FILINGS ?? fileURLToPath(new URL('../../examples/disclosures', import.meta.url));

export const rounded = (value) => Number(value.toPrecision(3));

export function report(name, figures) {
  console.log(JSON.stringify({ name, ...figures }));
}

const WORDS =
  'revenue margin demand outlook costs orders growth quarter segment pricing supply customers cash'.split(
    ' ',
  );

/** Gives a function that invents a sentence. They come in the same order every time. */
export function sentenceWriter() {
  const { uniform } = seeded(1);
  const below = (limit) => Math.floor(uniform() * limit);
  return () =>
    `The ${Array.from({ length: 14 }, () => WORDS[below(WORDS.length)]).join(' ')} rose ${below(90)}%.`;
}

/** The processor time of this process's children that have ended, and of theirs. Only Linux tells it. */
function childrensSeconds() {
  if (process.platform !== 'linux') return 0;
  const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ').slice(13);
  return (Number(user) + Number(system)) / 100;
}

/** The peak memory of a process and of each of its Node children, in MB. Only Linux tells it. */
function peaksOf(pid) {
  try {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    if (!/^Name:\s*(node|MainThread)/.test(status)) return [];
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    return [Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1000, ...children.flatMap(peaksOf)];
  } catch {
    return [];
  }
}

/** Runs a command to its end. `start` is as `startTribunal`. */
export async function timed(args, start = startTribunal) {
  const [started, spent] = [performance.now(), childrensSeconds()];
  const { child, done } = start(args);
  let megabytes = 0;
  const watching = setInterval(() => {
    megabytes = Math.max(megabytes, Math.round(peaksOf(child.pid).reduce((sum, peak) => sum + peak, 0)));
  }, 100);
  const { code, stdout, stderr } = await done.finally(() => clearInterval(watching));
  const seconds = rounded((performance.now() - started) / 1000);
  expect(code, stderr).toBe(0);
  return { stdout, stderr, seconds, processorSeconds: rounded(childrensSeconds() - spent), megabytes };
}

/** A whole `run` of a file, on a new embedded record. */
export async function timedRun(file, ...flags) {
  const folder = scratchFolder();
  return timed(['run', file, '--data-dir', join(folder, 'data'), '--out', join(folder, 'out'), ...flags]);
}

/** One of llama.cpp's counters. The server must have been started with --metrics. */
export async function llamaCount(url, name) {
  const metrics = await (await fetch(new URL('/metrics', url))).text();
  return Number(new RegExp(`^llamacpp:${name}_total (\\S+)`, 'm').exec(metrics)[1]);
}

/** The address of an embedded record, for a command to use as DATABASE_URL. */
export function addressOf({ user, password, database, host }) {
  return `postgres://${user}:${password}@localhost/${database}?host=${host}`;
}

/** Runs the shell command in an environment variable with these arguments, and gives its JSON lines. */
export async function peer(variable, args) {
  const quoted = args.map((arg) => `'${String(arg).replaceAll("'", `'\\''`)}'`);
  return jsonLines((await promisify(exec)(`${process.env[variable]} ${quoted.join(' ')}`)).stdout);
}
