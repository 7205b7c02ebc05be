import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inject, onTestFinished } from 'vitest';
import { startInReusedProcess } from './reused-process.ts';
import { V8_FLAGS } from './v8-flags.ts';

export const MAIN = fileURLToPath(new URL('../../dist/apps/cli/main.js', import.meta.url));

// A developer's own settings must not steer a test to their database or their server. These commands
// reach only local servers, and reading extra certificates would slow every start.
const LEFT_OUT = /^(TRIBUNAL_|OPENAI_|DATABASE_URL|REDIS_URL|NODE_EXTRA_CA_CERTS)/;
const ambient = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LEFT_OUT.test(name)));

// Node and our dependencies read other variables only as they load.
const READ_BY_EACH_COMMAND = /^(TRIBUNAL_|OPENAI_|HF_|DATABASE_URL|REDIS_URL)/;
// These end their process themselves.
const EXITING = ['doctor', '--help', '--version'];
const STOP_WITHIN_MS = 2000;

/** A command has a new process if it needs one, and wherever the tests' configuration does not allow reuse. */
export function startTribunal(args, { env = {}, cwd, ...launch } = {}) {
  const options = { env: { ...ambient, ...env }, cwd };
  const canReuse =
    inject('reusesProcesses') &&
    Object.keys(launch).length === 0 &&
    Object.keys(env).every((name) => READ_BY_EACH_COMMAND.test(name)) &&
    !args.some((word) => EXITING.includes(word));
  return canReuse
    ? startInReusedProcess(MAIN, args, options)
    : startInNewProcess(args, { ...options, ...launch });
}

/** A command that the end of the current test stops, politely at first, so that its process can be used again. */
export function startForTest(args, options) {
  const started = startTribunal(args, options);
  onTestFinished(async () => {
    started.child.kill('SIGTERM');
    const deadline = setTimeout(() => started.child.kill('SIGKILL'), STOP_WITHIN_MS);
    await started.done;
    clearTimeout(deadline);
  });
  return started;
}

function startInNewProcess(args, { main = MAIN, ...options }) {
  // Benchmarks time the program as users start it.
  const flags = inject('reusesProcesses') ? V8_FLAGS : [];
  const child = spawn(process.execPath, [...flags, main, ...args], options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (chunk) => {
      output[name] += chunk;
    });
  }
  const done = new Promise((resolve) => child.on('close', (code) => resolve({ code, ...output })));
  return { child, output, done };
}

export function tribunal(args, options) {
  return startTribunal(args, options).done;
}

export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** A folder that goes when the current test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tribunal-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
