import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CLEANER_VERSION } from '../../../core/disclosure/clean.ts';
import { MASK_VERSION } from '../../../core/disclosure/mask.ts';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import type { Panel } from '../../../core/judgment/judgment.ts';
import { parsePrompt } from '../../../core/judgment/prompt.ts';
import { textBudget } from '../../../core/judgment/text-budget.ts';
import { agentsIn, memberOf, PAPER_AGENTS, panelOf } from '../../../core/panel/panel.ts';
import { type AgentSpec, DECODING, type ModelOffer, PROFILES, type Setup } from '../../../core/setup.ts';
import { poolLimit } from '../../../workers/stages/host.ts';
import { packageFile } from '../../runtime/package-file.ts';
import type { QuestionSettings } from '../../runtime/settings/models.ts';

export type Prompts = Panel<AgentSpec['prompt']>;

export async function readPrompts(options: QuestionSettings): Promise<Prompts> {
  const folder = options.prompts ?? packageFile('prompts', options.profile);
  const prompts: Prompts = {};
  for (const agent of PAPER_AGENTS) {
    const path = join(folder, `${agent}.txt`);
    const template = await readFile(path)
      .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
      .catch((error) => {
        throw new InputError(
          `cannot read the prompt ${path} (${rootCauseOf(error)}); --prompts needs a folder with performance.txt, guidance.txt and risk.txt in UTF-8.`,
        );
      });
    prompts[agent] = parsePrompt(template, path);
  }
  return prompts;
}

export function textRules({ profile, mask }: QuestionSettings): Pick<Setup, 'profile' | 'cleaner' | 'mask'> {
  return { profile, cleaner: CLEANER_VERSION, ...(mask && { mask: MASK_VERSION }) };
}

/** The tokens of each text that the agents should read. Null is the whole context. */
export function wantedBudget(options: QuestionSettings, where: 'server' | 'embedded'): number | null {
  return options.maxInputTokens ?? PROFILES[options.profile].budget?.[where] ?? null;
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
    agents: panelOf(agents, (agent) => ({
      model: memberOf(models, agent).spec,
      prompt: memberOf(prompts, agent),
      decoding: DECODING,
    })),
    ...(agents.join() !== PAPER_AGENTS.join() && { order: agents }),
  };
}
