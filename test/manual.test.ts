import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../apps/cli/program.ts';
import { CODE_BLOCK } from './support/manual.ts';

const PAGES = ['.', 'docs', 'examples'].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);
const COMMANDS = createProgram().commands;

const read = (page) => readFileSync(page, 'utf8');
const proseOf = (page) => read(page).replace(CODE_BLOCK, '');

/** As GitHub makes them. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** `faultsOf` gets each match of `pattern`. A pattern that no longer matches must not pass for a clean manual. */
function expectNoFaults(textOf, pattern, faultsOf) {
  const found = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(pattern)].map((match) => ({ page, match })),
  );
  expect(found.length).toBeGreaterThan(PAGES.length);
  const faults = found.flatMap(({ page, match }) =>
    faultsOf(match, page).map((fault) => `${page}: ${fault}`),
  );
  expect(faults).toEqual([]);
}

test('every relative link leads to a file, and to a heading in it', () => {
  expectNoFaults(proseOf, /\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g, ([link, path, anchor], page) => {
    const target = path ? join(dirname(page), path) : page;
    return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [link];
  });
});

test('every source file that a page names exists', () => {
  const SOURCE = /`((?:apps|workers|db|core|infra|prompts|scripts|test)\/[\w./-]*)`/g;
  expectNoFaults(proseOf, SOURCE, ([, path]) => (existsSync(path) ? [] : [path]));
});

test('every command in a code block exists, with its flags', () => {
  const shellOf = (page) =>
    [...read(page).matchAll(CODE_BLOCK)]
      .flatMap(([, language, code]) => (language === 'sh' ? code : []))
      .join('')
      .replaceAll('\\\n', '')
      .replace(/(^|\s)#.*/gm, '');
  expectNoFaults(shellOf, /(?<!-[Ud] )(?<=^|\s)tribunal ([a-z]+)([^\n|&;]*)/g, ([, name, rest]) => {
    const command = COMMANDS.find((each) => each.name() === name);
    if (!command) return [name];
    const known = ['--help', ...command.options.map(({ long }) => long)];
    return (rest.match(/(?<=\s)--[\w-]+/g) ?? [])
      .filter((flag) => !known.includes(flag))
      .map((flag) => `${name} ${flag}`);
  });
});

test('the README lists every page', () => {
  expect(
    PAGES.filter((page) => dirname(page) === 'docs' && !read('README.md').includes(`](${page})`)),
  ).toEqual([]);
});
