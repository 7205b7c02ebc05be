import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { agentsIn, memberOf, panelOf } from '../../../core/panel/panel.ts';
import { counterFor, offerOf } from '../../../workers/stages/host.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import type { Progress } from '../../runtime/progress.ts';
import type { AgentSettings, LocalModelSettings, QuestionSettings } from '../../runtime/settings/models.ts';
import { findAgentModels } from '../../worker/agent-models.ts';
import { freezeSetup, readPrompts, textRules } from '../models/freeze-setup.ts';
import type { Budget } from './inspect.ts';

export type BudgetOptions = AgentSettings & QuestionSettings & LocalModelSettings & { asAgents?: boolean };

/** A run's own budget and tokenizers; or, with no model, `--max-input-tokens` by the cautious estimate. */
export async function budgetOf(
  options: BudgetOptions,
  lifetime: Lifetime,
  progress: Progress,
): Promise<Budget> {
  if (!options.asAgents) {
    const setup = { ...textRules(options), budget: options.maxInputTokens ?? Number.POSITIVE_INFINITY };
    return { setup, countTokens: async (text) => estimateTokens(text) };
  }
  const prompts = await readPrompts(options);
  const host = createModelHost(options, progress, lifetime);
  const say = (line: string): void => progress.say(line);
  const prepare = await findAgentModels(agentsIn(prompts), options, { host, lifetime, say });
  const models = await prepare();
  const setup = freezeSetup(
    options,
    prompts,
    panelOf(agentsIn(prompts), (agent) => offerOf(memberOf(models, agent))),
  );
  return { setup, countTokens: counterFor(setup.tokenizers, Object.values(models)) };
}
