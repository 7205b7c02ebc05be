import { recordOf } from '../collections.ts';
import { InputError } from '../errors.ts';
import type { Agent, Panel } from '../judgment/judgment.ts';

/** The paper's agents. Their order breaks ties in the features, so it is part of the method. */
export const PAPER_AGENTS = ['performance', 'guidance', 'risk'] as const;

/** A panel's agents, in its order. */
export function agentsIn(panel: Panel<unknown>): Agent[] {
  return Object.keys(panel) as Agent[];
}

export function panelOf<T>(agents: readonly Agent[], make: (agent: Agent) => T): Panel<T> {
  return recordOf(agents, make);
}

/** An agent's entry. A panel that lacks the agent is an error, and never counts as neutral. */
export function memberOf<T>(panel: Panel<T>, agent: Agent): T {
  const member = panel[agent];
  if (member !== undefined) return member;
  throw new InputError(`The ${agent} agent is needed, but the panel has only ${agentsIn(panel).join(', ')}.`);
}

/** Stored and printed values name their agents, except the paper's panel, whose forms and hashes are fixed. */
export function unlessPapers(agents: readonly Agent[]): { agents?: Agent[] } {
  return agents.join() === PAPER_AGENTS.join() ? {} : { agents: [...agents] };
}
