import { InputError } from '../errors.ts';
import type { Agent } from '../judgment/judgment.ts';
import { PAPER_AGENTS } from './panel.ts';

export const JUDGE = 'judge';
export const BASELINES = [JUDGE, 'overall'] as const;

/** Workers serve every agent but the paper's under this one name, so they need not be told of any. */
export const ADDED = 'added';

const NAME = /^[a-z][a-z0-9_]{0,39}$/;
const COLUMN_OR_METHOD =
  /^(?:majority|baseline|chosen|finbert|dictionary|aggregator|always_up|added|without_.*|.*_(?:vote|aggregator|threshold|neutral|signed))$/;

export function isPaperAgent(agent: Agent): boolean {
  return PAPER_AGENTS.some((name) => name === agent);
}

export function isBaselineAgent(agent: Agent): boolean {
  return BASELINES.some((name) => name === agent);
}

/** The name under which workers serve an agent. */
export function servedAs(agent: Agent): Agent {
  return isPaperAgent(agent) ? agent : ADDED;
}

/** The name of the agent in the file `origin`, which is called `stem` before its extension. */
export function agentNamed(stem: string, origin: string): Agent {
  const name = stem.toLowerCase().replace(/[ -]/g, '_');
  const refuse = (why: string): never => {
    throw new InputError(`${origin}: an agent takes its file's name, and ${why}.`);
  };
  if (!NAME.test(name))
    refuse('that must begin with a letter and have up to 40 letters, digits and _; rename the file');
  if (isPaperAgent(name))
    refuse(
      `"${name}" is taken by one of the paper's agents; rename the file, or reword that agent with --prompts`,
    );
  if (BASELINES.some((baseline) => baseline === name))
    refuse(`"${name}" is taken by a built-in agent; rename the file`);
  if (COLUMN_OR_METHOD.test(name) || name in Object.prototype)
    refuse(`"${name}" is taken by a column or a method of the results; rename the file`);
  return name;
}
