import { isAbsolute } from 'node:path';
import type { Command, Option } from 'commander';
import { HELP_ALL, type Meaning, meaningOf } from '../apps/cli/help.ts';
import { BORROWED_VARIABLES } from '../apps/cli/variables.ts';
import { groupBy } from '../core/collections.ts';

const INTRODUCTION = `# Commands and flags

<!-- scripts/write-flags makes this page from the settings. Change those, and run it again. -->

\`tribunal COMMAND --help\` shows the flags that most people need, and names \`${HELP_ALL}\` where there are more.

A flag with a * can also be set in the environment or [the config file](configuration.md), by its name in capitals:
\`--llm-url\` is \`TRIBUNAL_LLM_URL\`. Where commands have different defaults, each one's help gives its own.`;

const DEFAULT = / \(default: .*\)$/;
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
  const flags = [...groupBy(uses, ({ option }) => option.name()).values()];
  const sections = [...groupBy(flags, headingOf)].sort(
    ([a], [b]) => Number(a === OWN_FLAGS) - Number(b === OWN_FLAGS),
  );
  const names = commands.map((command) => command.name());
  return `${[
    INTRODUCTION,
    section('Commands', ['command', 'what it does'], commands.map(commandRow)),
    ...sections.map(([heading, own]) =>
      section(
        heading,
        ['flag', 'meaning', 'commands'],
        own.map((each) => flagRow(each, names)),
      ),
    ),
    section(
      'Variables without a flag',
      ['variable', 'meaning'],
      Object.entries(BORROWED_VARIABLES).map(([name, meaning]) => [`\`${name}\``, meaning]),
    ),
  ].join('\n\n')}\n`;
}

function commandRow(command: Command): string[] {
  const usage = `${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim();
  return [`\`${usage}\``, command.summary() || command.description()];
}

function headingOf([first]: Use[]): string {
  const heading = first?.option.helpGroupHeading?.replace(/:$/, '') ?? OWN_FLAGS;
  return HEADINGS[heading] ?? heading;
}

function flagRow(uses: Use[], allCommands: string[]): string[] {
  const { option } = uses[0] as Use;
  const commandsOf = (some: Use[]): string[] => some.map(({ command }) => command);
  const meanings = [...groupBy(uses, (use) => use.option.description.replace(DEFAULT, ''))].map(
    ([bare, alike], at) => {
      const [whole, ...others] = new Set(alike.map((use) => meaningOf(portable(use.option))));
      const meaning =
        others.length === 0
          ? whole
          : meaningOf({ ...alike[0]?.option, description: bare, defaultValue: undefined });
      return at === 0 ? meaning : `In ${commandsOf(alike).join(', ')}: ${meaning}`;
    },
  );
  const variable = uses.find((use) => use.option.envVar)?.option.envVar;
  const mark = variable?.startsWith('TRIBUNAL_') ? ' *' : variable ? ` or \`${variable}\`` : '';
  const lacking = allCommands.filter((name) => !commandsOf(uses).includes(name));
  const where = lacking.length < uses.length ? `all but ${lacking.join(', ')}` : commandsOf(uses).join(', ');
  return [`\`${option.flags}\`${mark}`, meanings.join('. '), where];
}

/** A default folder differs from one machine to the next. */
function portable(option: Option): Meaning {
  return isAbsolute(String(option.defaultValue)) ? { ...option, defaultValue: undefined } : option;
}

function section(heading: string, head: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [`## ${heading}\n`, line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}
