import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const ORACLE = fileURLToPath(new URL('transformers_oracle.py', import.meta.url));

/** Runs tasks of the oracle in one start of Python, and gives their results. */
export async function transformers(...jobs) {
  const running = promisify(execFile)(process.env.REFERENCE_PYTHON, [ORACLE], { maxBuffer: 2 ** 28 });
  running.child.stdin.end(JSON.stringify(jobs));
  return JSON.parse((await running).stdout);
}
