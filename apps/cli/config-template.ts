import type { Command } from 'commander';
import { BORROWED_VARIABLES, flagVariables, isSwitch, type Variable } from './variables.ts';

const INTRODUCTION = `# Tribunal's settings. To use one, remove the # before its name and give it a value.
# A value that is already there is the default. A flag beats the environment, which beats this file.
# It may hold keys, so keep it out of version control.`;

/** A config file that sets nothing, with every setting as its commands describe it. */
export function configTemplate(program: Command): string {
  const sections = new Map<string, string[]>();
  for (const variable of flagVariables(program)) {
    const heading =
      variable.option.helpGroupHeading?.replace(/:$/, '') ?? `tribunal ${variable.command.name()}`;
    sections.set(heading, [...(sections.get(heading) ?? []), entryOf(variable)]);
  }
  sections.set(
    'Shared with other programs',
    Object.entries(BORROWED_VARIABLES).map(([name, description]) => entry(description, name)),
  );
  const parts = [...sections].flatMap(([heading, entries]) => [`\n### ${heading}`, ...entries]);
  return `${[INTRODUCTION, ...parts].join('\n\n')}\n`;
}

/** A default is shown only where every command has the same one. */
function entryOf({ name, option, options }: Variable): string {
  const agreeOn = (key: 'description' | 'defaultValue'): boolean =>
    options.every((other) => String(other[key]) === String(option[key]));
  const description = agreeOn('description')
    ? option.description
    : option.description.replace(/ \(default: .*\)$/, '');
  const choices = option.argChoices ? `; one of ${option.argChoices.join(', ')}` : '';
  const fallback = agreeOn('defaultValue') ? String(option.defaultValue ?? '') : '';
  return entry(description + choices, name, isSwitch(option) ? 'false' : fallback);
}

function entry(description: string, name: string, value = ''): string {
  return `## ${description}\n# ${name}=${value}`;
}
