import { execFile, execFileSync } from 'node:child_process';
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

/**
 * Runs a page's shell blocks in one shell, except that each `tribunal` command is only noted, with the settings that
 * were exported by then. The test can then start them one by one, and leave some running.
 */
export function commandsOf(page, cwd) {
  const blocks = [...readFileSync(page, 'utf8').matchAll(CODE_BLOCK)].filter(([, kind]) => kind === 'sh');
  const note = String.raw`tribunal() { printf '%s\t' "$@"; echo; env | grep ^TRIBUNAL_ | tr '\n' '\t'; echo; }`;
  const script = [note, ...blocks.map(([, , code]) => code)].join('\n');
  const noted = execFileSync('bash', ['--norc', '-ec', script], {
    cwd,
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
  });
  const wordsOf = (line) => line.split('\t').slice(0, -1);
  return [...noted.matchAll(/(.+)\n(.*)\n/g)].map(([, args, settings]) => [
    wordsOf(args),
    Object.fromEntries(wordsOf(settings).map((setting) => setting.split('='))),
  ]);
}
