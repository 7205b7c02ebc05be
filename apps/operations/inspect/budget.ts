import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { AGENTS, byAgent } from '../../../core/judgment/judgment.ts';
import type { AgentFlags, QuestionFlags } from '../../cli/agent-flags.ts';
import type { LocalModelFlags } from '../../cli/local-model-flags.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import { Progress } from '../../runtime/progress.ts';
import { findAgentModels } from '../../worker/agent-models.ts';
import { counterFor, offerOf } from '../../worker/tokenizers.ts';
import { freezeSetup, readPrompts, textRules } from '../models/freeze-setup.ts';
import type { Budget } from './inspect.ts';

export type BudgetFlags = AgentFlags & QuestionFlags & LocalModelFlags & { asAgents?: boolean };

/** A run's own budget and tokenizers; or, with no model, `--max-input-tokens` by the cautious estimate. */
export async function budgetOf(flags: BudgetFlags, lifetime: Lifetime): Promise<Budget | undefined> {
  const { asAgents, maxInputTokens: budget, mask } = flags;
  if (asAgents) return budgetOfAgents(flags, lifetime);
  if (budget === undefined && !mask) return undefined;
  return {
    setup: { ...textRules(flags), budget: budget ?? Number.POSITIVE_INFINITY },
    countTokens: async (text) => estimateTokens(text),
  };
}

async function budgetOfAgents(flags: BudgetFlags, lifetime: Lifetime): Promise<Budget> {
  const prompts = await readPrompts(flags);
  const progress = new Progress();
  try {
    const host = createModelHost(flags, progress, lifetime.signal);
    lifetime.defer(() => host.close());
    const prepare = await findAgentModels(AGENTS, flags, {
      host,
      lifetime,
      say: (line) => progress.say(line),
    });
    const agents = await prepare();
    const setup = freezeSetup(
      flags,
      prompts,
      byAgent((agent) => offerOf(agents[agent])),
    );
    return { setup, countTokens: counterFor(setup.tokenizers, Object.values(agents)) };
  } finally {
    progress.stop();
  }
}
