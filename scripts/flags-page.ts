import { isAbsolute } from 'node:path';
import type { Command, Option } from 'commander';
import { HELP_ALL, type Meaning, meaningOf } from '../apps/cli/help.ts';
import { BORROWED_VARIABLES } from '../apps/cli/variables.ts';
import { groupBy } from '../core/collections.ts';
import { PAPER_AGENTS } from '../core/panel/panel.ts';

const INTRODUCTION = `# Commands and flags

<!-- scripts/write-flags makes this page from the settings. Change those, and run it again. -->

\`tribunal COMMAND --help\` shows the flags that most people need, and \`${HELP_ALL}\` all that the command takes.
AGENT stands for the name of a built-in agent, such as \`risk\`.

A flag with a * can also be set in the environment or [the config file](install.md#settings), by its name in capitals:
\`--llm-url\` is \`TRIBUNAL_LLM_URL\`. Where commands have different defaults, each one's help gives its own.`;

const DEFAULT = / \(default: .*\)$/;
const AGENT = new RegExp(PAPER_AGENTS.join('|'), 'g');
const OWN_FLAGS = 'Other flags';
/** Commands head the same flags in their own ways, and the page has one heading for each subject. */
const HEADINGS: Record<string, string> = {
  'Price provider': 'Prices',
  'Before you spend': 'Spending',
  'What to score live': 'Rounds and signals',
  Tools: 'Tone tools',
};

interface Use {
  command: string;
  option: Option;
}

/** docs/flags.md: every command, and every flag once. */
export function flagsPage({ commands }: Command): string {
  const uses = commands.flatMap((command) =>
    command.options
      .filter(({ long }) => long !== HELP_ALL)
      .map((option) => ({ command: command.name(), option })),
  );
  const flags = [...groupBy(uses, ({ option }) => pageNameOf(option)).values()];
  const sections = [...groupBy(flags, headingOf)].sort(
    ([a], [b]) => Number(a === OWN_FLAGS) - Number(b === OWN_FLAGS),
  );
  return `${[
    INTRODUCTION,
    section('Commands', commands.map(commandRow)),
    ...sections.map(([heading, own]) => section(heading, own.map(flagRow))),
    section(
      'Variables without a flag',
      Object.entries(BORROWED_VARIABLES).map(([name, meaning]) => [`\`${name}\``, meaning]),
    ),
  ].join('\n\n')}\n`;
}

/** Each agent has the same flags, and the page gives them once. */
export function pageNameOf({ long = '' }: Option): string {
  return long.replace(AGENT, 'AGENT');
}

function commandRow(command: Command): string[] {
  const usage = `${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim();
  return [`\`${usage}\``, command.summary() || command.description()];
}

function headingOf([first]: Use[]): string {
  const heading = first?.option.helpGroupHeading?.replace(/:$/, '') ?? OWN_FLAGS;
  return HEADINGS[heading] ?? heading;
}

function flagRow(all: Use[]): string[] {
  const { option } = all[0] as Use;
  const uses = all.filter((use) => use.option.long === option.long);
  const commandsOf = (some: Use[]): string[] => some.map(({ command }) => command);
  const meanings = [...groupBy(uses, (use) => use.option.description.replace(DEFAULT, ''))].map(
    ([bare, alike], at) => {
      const [whole, ...others] = new Set(alike.map((use) => meaningOf(portable(use.option))));
      const meaning =
        others.length === 0
          ? whole
          : meaningOf({ ...alike[0]?.option, description: bare, defaultValue: undefined });
      return at === 0 && headingOf(uses) !== OWN_FLAGS
        ? meaning
        : `In ${commandsOf(alike).join(', ')}: ${meaning}`;
    },
  );
  const variable = uses.find((use) => use.option.envVar)?.option.envVar;
  const mark = variable?.startsWith('TRIBUNAL_') ? '*' : variable ? ` or \`${variable}\`` : '';
  const row = [`\`${option.flags}\`${mark}`, meanings.join('. ')];
  return uses.length < all.length ? row.map((cell) => cell.replace(AGENT, 'AGENT')) : row;
}

/** A default folder differs from one machine to the next. */
function portable(option: Option): Meaning {
  return isAbsolute(String(option.defaultValue)) ? { ...option, defaultValue: undefined } : option;
}

function section(heading: string, rows: string[][]): string {
  return [`## ${heading}\n`, ...rows.map(([name, meaning]) => `- ${name}: ${meaning}`)].join('\n');
}
