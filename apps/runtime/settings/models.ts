import envPaths from 'env-paths';
import { z } from 'zod';
import { isPaperAgent } from '../../../core/panel/agent-names.ts';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { argument, Count, listOf, Switch, setting, Text } from '../../../core/setting.ts';
import { PROFILES, type ProfileName } from '../../../core/setup.ts';

export const DEFAULT_EMBEDDED_MODEL = 'Qwen/Qwen2.5-1.5B-Instruct';
export const DEFAULT_FINBERT_MODEL = 'yiyanghkust/finbert-tone';

const Limit = Count.optional();

const SharedAgentSettings = z.object({
  llmUrl: setting(
    'url',
    'an OpenAI-compatible server, such as http://localhost:8000/v1; without one, a model runs in this process',
    Text,
  ),
  llmModel: setting(
    'name',
    `the server's model, if it has several; or a hub name or folder to run here (default: ${DEFAULT_EMBEDDED_MODEL})`,
    Text,
  ),
  llmKey: setting(
    'key',
    "the server's key; prefer the variable, since other users can see a command line",
    Text,
  ),
  llmContext: setting('tokens', "the server's context size, where it does not tell", Limit),
  llmConcurrency: setting('n', 'requests at a time to each server (default: its slots, else 32)', Limit),
  llmRpm: setting('n', 'requests a minute to each server, by all hosts together', Limit),
  llmTpm: setting('n', 'tokens a minute to each server, by all hosts together', Limit),
  llmTimeout: setting('seconds', 'how long one request may take', Count.default(600)),
  llmNewTerms: setting(
    '',
    'accept a server that has changed since the record last used it, and ask its questions anew',
    Switch,
  ),
});

function settingsOfAgent(agent: string): z.ZodRawShape {
  const hidden = { hidden: true };
  const limit = (name: string): z.ZodType =>
    setting('n', `as --llm-${name}, for the ${agent} agent's server`, Limit, hidden);
  return {
    [`${agent}Url`]: setting(
      'url',
      `the ${agent} agent's own server; also --${agent}-model, -key, -concurrency, -rpm and -tpm`,
      Text,
    ),
    [`${agent}Model`]: setting('name', `the ${agent} agent's own model`, Text, hidden),
    [`${agent}Key`]: setting('key', `the ${agent} agent's own key`, Text, hidden),
    [`${agent}Concurrency`]: limit('concurrency'),
    [`${agent}Rpm`]: limit('rpm'),
    [`${agent}Tpm`]: limit('tpm'),
  };
}

/** Which models answer, and where. An agent's own are read with `ownSetting`. */
export const AgentSettings = z.object(
  Object.assign({}, SharedAgentSettings.shape, ...PAPER_AGENTS.map(settingsOfAgent)),
);
export type AgentSettings = z.infer<typeof SharedAgentSettings>;

/** Only the paper's agents have settings of their own. */
export function ownSetting<Key extends 'Url' | 'Model' | 'Key' | 'Concurrency' | 'Rpm' | 'Tpm'>(
  settings: AgentSettings,
  agent: string,
  key: Key,
): AgentSettings[`llm${Key}`] | undefined {
  return isPaperAgent(agent) ? settings[`${agent}${key}` as `llm${Key}`] : undefined;
}

/** What the agents are asked. */
export const QuestionSettings = z.object({
  profile: setting(
    'name',
    "`paper` keeps the paper's prompt order, target and truncation",
    z.enum(Object.keys(PROFILES) as ProfileName[]).default('default'),
  ),
  prompts: setting('dir', 'a folder with your own performance.txt, guidance.txt and risk.txt', Text),
  addAgent: setting(
    'name_or_file',
    'also ask the question in NAME.txt, or judge, overall, climate, litigation, evasive or uncertainty; repeatable',
    listOf(z.string()).optional(),
    { unsplit: true },
  ),
  dropAgent: setting(
    'name',
    "leave out one of the paper's three agents; repeatable",
    listOf(z.enum(PAPER_AGENTS, `must be one of ${PAPER_AGENTS.join(', ')}`)).optional(),
  ),
  maxInputTokens: setting(
    'n',
    'cut each text to this many tokens (default: 8192 on a server, 2048 here)',
    Limit,
  ),
  mask: setting(
    '',
    "hide firms' names, tickers and dates from the agents, who may remember what followed",
    Switch,
  ),
});
export type QuestionSettings = z.infer<typeof QuestionSettings>;

export const TrySettings = z.object({
  labelled: argument('', 'the inputs are tables of text and your own label; measure the agreement', Switch, {
    conflicts: ['mask'],
  }),
  sample: argument(
    'n',
    'how many rows to ask about (default: the first 5, or 100 drawn from labelled rows)',
    Limit,
  ),
});
export type TrySettings = z.infer<typeof TrySettings>;

export const FinbertSettings = z.object({
  finbertModel: setting(
    'name',
    'the tone model: a name on the model hub, or a folder',
    z.string().default(DEFAULT_FINBERT_MODEL),
  ),
  finbert: setting('', 'leave out the FinBERT baseline', z.boolean().default(true)),
});
export type FinbertSettings = z.infer<typeof FinbertSettings>;

export const LocalModelSettings = z.object({
  cacheDir: setting(
    'folder',
    "where downloaded and built models are kept (default: the user's cache folder)",
    Text,
  ),
  precision: setting(
    'kind',
    'arithmetic of local models; auto takes int8 (CPU) or fp16 (GPU) only where it agrees with fp32',
    z.enum(['auto', 'fp32', 'fp16', 'int8', 'int8-fine', 'int8-finer']).default('auto'),
  ),
  device: setting(
    'kind',
    'where local models run; auto takes a GPU if there is one',
    z.enum(['auto', 'cpu', 'cuda', 'webgpu']).default('auto'),
  ),
});
export type LocalModelSettings = z.infer<typeof LocalModelSettings>;

export function cacheFolder({ cacheDir }: Pick<LocalModelSettings, 'cacheDir'>): string {
  return cacheDir || envPaths('tribunal', { suffix: '' }).cache;
}

export type ModelSettings = AgentSettings & FinbertSettings & LocalModelSettings;
