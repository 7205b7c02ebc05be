import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { MAIN } from './cli.ts';

export const CODE_BLOCK = /^ *```(\w*)\n(.*?)^ *```$/gms;

/** Runs the first code block under a heading of a page, as it is written. It fails if any line does. */
export function follow(page, heading, { env, ...options }) {
  const [, section] = readFileSync(page, 'utf8').split(`# ${heading}\n`);
  const [[, , commands]] = section.matchAll(CODE_BLOCK);
  const script = `tribunal() { "${process.execPath}" "${MAIN}" "$@"; }\n${commands}`;
  return promisify(execFile)('bash', ['-ec', script], {
    env: { PATH: process.env.PATH, ...env },
    ...options,
  });
}
