import { CLEANER_VERSION } from '../../../core/disclosure/clean.ts';
import { MASK_VERSION } from '../../../core/disclosure/mask.ts';
import { InputError } from '../../../core/errors.ts';
import type { Panel } from '../../../core/judgment/judgment.ts';
import { REPLY_OPENING } from '../../../core/judgment/reply.ts';
import { textBudget } from '../../../core/judgment/text-budget.ts';
import { type AgentFile, requireDistinctStarts } from '../../../core/panel/agent-file.ts';
import { agentsIn, memberOf, PAPER_AGENTS, panelOf } from '../../../core/panel/panel.ts';
import {
  type AgentSpec,
  DECODING,
  kindOf,
  type ModelOffer,
  type ModelSpec,
  PROFILES,
  type Setup,
} from '../../../core/setup.ts';
import type { AgentModel } from '../../../workers/clients/llm/open-server.ts';
import { sharedLength } from '../../../workers/inference/runners/reply-form.ts';
import { poolLimit } from '../../../workers/stages/host.ts';
import type { QuestionSettings } from '../../runtime/settings/models.ts';
import { locatePanel, readAgent } from './agent-files.ts';

export type Prompts = Panel<AgentFile>;

/** The paper's agents that are not dropped, and then the added ones in the order given. */
export async function readPrompts(options: QuestionSettings): Promise<Prompts> {
  const panel: Prompts = {};
  for (const located of await locatePanel(options)) {
    const { agent, path } = located;
    if (panel[agent])
      throw new InputError(
        `${path}: the name "${agent}" is taken by another agent of the panel; add each once.`,
      );
    panel[agent] = await readAgent(located, options);
  }
  if (!Object.values(panel).some((file) => kindOf(file) === 'voter'))
    throw new InputError(
      'the panel has no voter; keep one of the three, or add an agent without labels of its own.',
    );
  return panel;
}

export function textRules({ profile, mask }: QuestionSettings): Pick<Setup, 'profile' | 'cleaner' | 'mask'> {
  return { profile, cleaner: CLEANER_VERSION, ...(mask && { mask: MASK_VERSION }) };
}

/** The tokens of each text that the agents should read. Null is the whole context. */
export function wantedBudget(options: QuestionSettings, where: 'server' | 'embedded'): number | null {
  return options.maxInputTokens ?? PROFILES[options.profile].budget?.[where] ?? null;
}

/** Refuses labels that begin with one token on a server, which gives alternatives only for that first token. */
export async function checkLabels(prompts: Prompts, models: Partial<Panel<AgentModel>>): Promise<void> {
  for (const [agent, { labels, labelsAt = agent }] of Object.entries(prompts)) {
    const tokenize = models[agent]?.tokenize;
    if (!labels || !tokenize) continue;
    const opening = await tokenize(REPLY_OPENING);
    const starts: string[] = [];
    for (const label of labels) {
      const tokens = await tokenize(REPLY_OPENING + label);
      starts.push(tokens.slice(0, sharedLength([opening, tokens]) + 1).join());
    }
    requireDistinctStarts(labels, labelsAt, (a, b) => starts[a] === starts[b]);
  }
}

export function agentSpecOf({ before, after, labelsAt: _, ...own }: AgentFile, model: ModelSpec): AgentSpec {
  return { model, prompt: { before, after }, decoding: DECODING, ...own };
}

/** The set-up has the agents of `prompts`, in their order. */
export function freezeSetup(options: QuestionSettings, prompts: Prompts, models: Panel<ModelOffer>): Setup {
  const agents = agentsIn(prompts);
  const { contextTokens, tokenizers } = poolLimit(Object.values(models));
  const where = Object.values(models).some(({ spec }) => spec.server === 'embedded') ? 'embedded' : 'server';
  return {
    ...textRules(options),
    tokenizers,
    budget: textBudget(contextTokens, Object.values(prompts), wantedBudget(options, where)),
    agents: panelOf(agents, (agent) => agentSpecOf(memberOf(prompts, agent), memberOf(models, agent).spec)),
    ...(agents.join() !== PAPER_AGENTS.join() && { order: agents }),
  };
}
