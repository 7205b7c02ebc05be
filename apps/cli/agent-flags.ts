import type { Option } from 'commander';
import { AGENTS, type Agent } from '../../core/judgment/judgment.ts';
import { PROFILES, type ProfileName } from '../../core/setup.ts';
import { positiveInteger } from './flag-values.ts';
import { setting } from './setting.ts';

export const DEFAULT_EMBEDDED_MODEL = 'Qwen/Qwen2.5-1.5B-Instruct';

/** Which models answer, and where. */
export type AgentFlags = Partial<Record<`${Agent | 'llm'}${'Url' | 'Model' | 'Key'}`, string>> &
  Partial<Record<`${Agent | 'llm'}${'Concurrency' | 'Rpm' | 'Tpm'}`, number>> & {
    llmContext?: number;
    llmNewTerms?: boolean;
    llmTimeout: number;
  };

/** What the agents are asked. */
export interface QuestionFlags {
  profile: ProfileName;
  prompts?: string;
  maxInputTokens?: number;
  mask?: boolean;
}

export function agentOptions(): Option[] {
  return [
    setting(
      '--llm-url <url>',
      'an OpenAI-compatible server, such as http://localhost:8000/v1; without one, a model runs in this process',
    ),
    setting(
      '--llm-model <name>',
      `the server's model, if it has several; or a hub name or folder to run here (default: ${DEFAULT_EMBEDDED_MODEL})`,
    ),
    setting(
      '--llm-key <key>',
      "the server's key; prefer the variable, since other users can see a command line",
    ),
    setting('--llm-context <tokens>', "the server's context size, where it does not tell").argParser(
      positiveInteger,
    ),
    setting(
      '--llm-concurrency <n>',
      'requests at a time to each server (default: its slots, else 32)',
    ).argParser(positiveInteger),
    setting('--llm-rpm <n>', 'requests a minute to each server, by all hosts together').argParser(
      positiveInteger,
    ),
    setting('--llm-tpm <n>', 'tokens a minute to each server, by all hosts together').argParser(
      positiveInteger,
    ),
    setting('--llm-timeout <seconds>', 'how long one request may take')
      .argParser(positiveInteger)
      .default(600),
    setting(
      '--llm-new-terms',
      'accept a server that has changed since the record last used it, and ask its questions anew',
    ),
    ...AGENTS.flatMap((agent) => [
      setting(
        `--${agent}-url <url>`,
        `the ${agent} agent's own server; also --${agent}-model, -key, -concurrency, -rpm and -tpm`,
      ),
      setting(`--${agent}-model <name>`, `the ${agent} agent's own model`).hideHelp(),
      setting(`--${agent}-key <key>`, `the ${agent} agent's own key`).hideHelp(),
      ...['concurrency', 'rpm', 'tpm'].map((limit) =>
        setting(`--${agent}-${limit} <n>`, `as --llm-${limit}, for the ${agent} agent's server`)
          .argParser(positiveInteger)
          .hideHelp(),
      ),
    ]),
  ];
}

export function questionOptions(): Option[] {
  return [
    setting('--profile <name>', "`paper` keeps the paper's prompt order, target and truncation")
      .choices(Object.keys(PROFILES))
      .default('default'),
    setting('--prompts <dir>', 'a folder with your own performance.txt, guidance.txt and risk.txt'),
    setting(
      '--max-input-tokens <n>',
      'cut each text to this many tokens (default: 8192 on a server, 2048 here)',
    ).argParser(positiveInteger),
    setting('--mask', "hide firms' names, tickers and dates from the agents, who may remember what followed"),
  ];
}
