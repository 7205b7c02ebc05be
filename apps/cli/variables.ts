import type { Command, Option } from 'commander';
import { meaningOf } from './help.ts';

/** The variables that keep the names which other programs gave them, and have no flag. */
export const BORROWED_VARIABLES = {
  OPENAI_API_KEY: 'the key for api.openai.com, sent to no other server',
  HF_TOKEN: "the model hub's token, for private and gated models",
  HF_ENDPOINT: 'a mirror of the model hub',
  HF_HUB_OFFLINE: 'use only the models that are already downloaded',
  HTTPS_PROXY: 'the proxy for HTTPS requests',
  HTTP_PROXY: 'the proxy for HTTP requests, and for HTTPS where that has none',
  NO_PROXY: 'hosts and domains to reach directly, with commas between',
};

interface Variable {
  name: string;
  /** As the first command that reads it declares it. */
  option: Option;
  command: Command;
  /** As every such command does. */
  options: Option[];
}

/** The variables that stand for flags, in the order of --help. */
export function flagVariables(program: Command): Variable[] {
  const variables = new Map<string, Variable>();
  for (const command of program.commands) {
    for (const option of command.options) {
      const name = option.envVar;
      if (!name) continue;
      const variable = variables.get(name) ?? { name, option, command, options: [] };
      variable.options.push(option);
      variables.set(name, variable);
    }
  }
  return [...variables.values()];
}

export function isSwitch(option: Option): boolean {
  return !option.required && !option.optional;
}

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
  const fallback = agreeOn('defaultValue') ? String(option.defaultValue ?? '') : '';
  return entry(
    meaningOf({ description, argChoices: option.argChoices }),
    name,
    isSwitch(option) ? 'false' : fallback,
  );
}

function entry(description: string, name: string, value = ''): string {
  return `## ${description}\n# ${name}=${value}`;
}
