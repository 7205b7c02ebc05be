import { hashOfValue } from '../../core/hash.ts';
import { byAgent, type Panel } from '../../core/judgment/judgment.ts';
import type { Setup } from '../../core/setup.ts';
import { agentQueue } from './queue-names.ts';

/** What every task of one agent under one set-up has in common. */
export interface AgentPlan {
  queue: string;
  cohort: string;
  /** A hash of the prompt, model and decoding settings. With an input's hash, it keys an answer. */
  asker: string;
}

const plans = new WeakMap<Setup, Panel<AgentPlan>>();

/** Worked out once, since hashing the prompts for each task would cost more than the task's own rows. */
export function agentPlans(setup: Setup): Panel<AgentPlan> {
  const panel =
    plans.get(setup) ??
    byAgent((agent) => {
      const spec = setup.agents[agent];
      return {
        queue: agentQueue(agent, spec.model),
        cohort: hashOfValue([spec.model, spec.prompt.before]),
        asker: hashOfValue(spec),
      };
    });
  plans.set(setup, panel);
  return panel;
}
