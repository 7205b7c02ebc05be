import { expect, test } from 'vitest';
import { COMMON_FLAGS } from '../../../apps/cli/help.ts';
import { createProgram } from '../../../apps/cli/program.ts';
import { flagsPage, pageNameOf } from '../../../scripts/flags-page.ts';
import { tribunal } from '../../support/cli.ts';

const program = createProgram();
const flagsIn = (help) => [...help.matchAll(/^ {2}--([\w-]+)/gm)].map(([, name]) => name);

test.each(program.commands.map((command) => [command.name(), command]))(
  '%s --help shows a dozen flags at most, and says how to see the rest',
  (name, command) => {
    const common = COMMON_FLAGS[name]?.split(' ');
    const shown = flagsIn(command.helpInformation());
    expect(shown).toEqual(common ? [...common, 'help-all'] : command.options.map((each) => each.name()));
    expect((common ?? shown).length).toBeLessThanOrEqual(12);
  },
);

test('--help-all needs no input, and shows the other flags with their variables', async () => {
  const { code, stdout } = await tribunal(['run', '--help-all']);
  const { options } = program.commands.find((command) => command.name() === 'run');
  expect(code).toBe(0);
  expect(flagsIn(stdout).sort()).toEqual(options.flatMap((each) => (each.hidden ? [] : each.name())).sort());
  expect(stdout).toContain('TRIBUNAL_LLM_URL');
});

test('docs/flags.md is current (scripts/write-flags writes it), and has each flag once', async () => {
  const page = flagsPage(program);
  const flags = new Set(program.commands.flatMap(({ options }) => options.map(pageNameOf)));
  flags.delete('--help-all');
  expect([...page.matchAll(/^- `(--[\w-]+)/gm)].map(([, flag]) => flag).sort()).toEqual([...flags].sort());
  await expect(page).toMatchFileSnapshot('../../../docs/flags.md');
});
