import type { Command, Option } from 'commander';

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

export interface Variable {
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
