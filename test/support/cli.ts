import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const MAIN = fileURLToPath(new URL('../../dist/apps/cli/main.js', import.meta.url));

// A developer's own settings must not steer a test to their database or their server. These commands
// reach only local servers, and reading extra certificates would slow every start.
const LEFT_OUT = /^(TRIBUNAL_|OPENAI_|DATABASE_URL|REDIS_URL|NODE_EXTRA_CA_CERTS)/;
const ambient = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LEFT_OUT.test(name)));

export function startTribunal(args, { env = {}, main = MAIN, ...options } = {}) {
  const child = spawn(process.execPath, [main, ...args], { env: { ...ambient, ...env }, ...options });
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
