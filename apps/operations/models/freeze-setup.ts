import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CLEANER_VERSION } from '../../../core/disclosure/clean.ts';
import { MASK_VERSION } from '../../../core/disclosure/mask.ts';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import { AGENTS, byAgent, type Panel } from '../../../core/judgment/judgment.ts';
import { parsePrompt } from '../../../core/judgment/prompt.ts';
import { textBudget } from '../../../core/judgment/text-budget.ts';
import { type AgentSpec, DECODING, type ModelOffer, PROFILES, type Setup } from '../../../core/setup.ts';
import type { QuestionFlags } from '../../cli/agent-flags.ts';
import { packageFile } from '../../runtime/package-file.ts';
import { poolLimit } from '../../worker/tokenizers.ts';

export type Prompts = Panel<AgentSpec['prompt']>;

export async function readPrompts(flags: QuestionFlags): Promise<Prompts> {
  const folder = flags.prompts ?? packageFile('prompts', flags.profile);
  const prompts: Partial<Prompts> = {};
  for (const agent of AGENTS) {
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
  return prompts as Prompts;
}

export function textRules({ profile, mask }: QuestionFlags): Pick<Setup, 'profile' | 'cleaner' | 'mask'> {
  return { profile, cleaner: CLEANER_VERSION, ...(mask && { mask: MASK_VERSION }) };
}

export function freezeSetup(flags: QuestionFlags, prompts: Prompts, models: Panel<ModelOffer>): Setup {
  const { contextTokens, tokenizers } = poolLimit(Object.values(models));
  const where = Object.values(models).some(({ spec }) => spec.server === 'embedded') ? 'embedded' : 'server';
  const wanted = flags.maxInputTokens ?? PROFILES[flags.profile].budget?.[where] ?? null;
  return {
    ...textRules(flags),
    tokenizers,
    budget: textBudget(contextTokens, Object.values(prompts), wanted),
    agents: byAgent((agent) => ({ model: models[agent].spec, prompt: prompts[agent], decoding: DECODING })),
  };
}
