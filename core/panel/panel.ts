import type { Agent, Panel } from '../judgment/judgment.ts';

/** The paper's agents. Their order breaks ties in the features, so it is part of the method. */
export const PAPER_AGENTS = ['performance', 'guidance', 'risk'] as const;

/** A panel's agents, in its order. */
export function agentsIn(panel: Panel<unknown>): Agent[] {
  return Object.keys(panel) as Agent[];
}

export function panelOf<T>(agents: readonly Agent[], make: (agent: Agent) => T): Panel<T> {
  return Object.fromEntries(agents.map((agent) => [agent, make(agent)])) as Panel<T>;
}
