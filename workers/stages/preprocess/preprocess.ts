import { blocksOf } from '../../../core/disclosure/blocks.ts';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { CLEANER_VERSION, cleanSource } from '../../../core/disclosure/clean.ts';
import type { CountTokens, Source } from '../../../core/disclosure/disclosure.ts';
import { MASK_VERSION, maskFor } from '../../../core/disclosure/mask.ts';
import { InputError } from '../../../core/errors.ts';
import { withoutControlTokens } from '../../../core/judgment/prompt.ts';
import { textsRead } from '../../../core/panel/texts-read.ts';
import { PROFILES, type Setup } from '../../../core/setup.ts';
import type { Reading } from '../../../db/results/readings.ts';

export interface Unread {
  source: Source;
  releasedAt: number;
  setup: Pick<Setup, 'cleaner' | 'mask' | 'budget' | 'profile'> & Partial<Pick<Setup, 'agents'>>;
}

export type Mask = (text: string) => string;

/** Cleans a source and fits it to the set-up's budget. */
export async function readingOf(
  { source, releasedAt, setup }: Unread,
  countTokens: CountTokens,
): Promise<Reading> {
  requireVersion('text cleaner', setup.cleaner, CLEANER_VERSION);
  if (setup.mask) requireVersion('masking', setup.mask, MASK_VERSION);
  const clean = cleanSource(source);
  if (clean.text === '')
    return { ...clean, input: '', cut: { tokensBefore: 0, tokensAfter: 0, removed: [] } };
  const mask = setup.mask ? maskFor(source, clean.text, releasedAt) : undefined;
  return { ...clean, ...(await fitForAgents(clean.text, mask, setup, countTokens)) };
}

/** The cut text, and the blocks of each part that some agent reads in its place. */
export async function fitForAgents(
  cleaned: string,
  mask: Mask | undefined,
  { budget, profile, agents = {} }: Unread['setup'],
  countTokens: CountTokens,
): Promise<Pick<Reading, 'input' | 'cut' | 'blocks'>> {
  // Passages are chosen from the text as it is, and counted as the agents will get them.
  const asInput = (text: string): string => withoutControlTokens(mask?.(text) ?? text);
  const count: CountTokens = (text) => countTokens(asInput(text));
  const fitted = await fitToBudget(cleaned, budget, PROFILES[profile].cut, count);
  let blocks: Reading['blocks'];
  for (const [reads, part] of textsRead(cleaned, Object.values(agents))) {
    const found = await blocksOf(part, budget, count);
    blocks = { ...blocks, [reads]: found.map(({ text, tokens }) => ({ text: asInput(text), tokens })) };
  }
  return { input: asInput(fitted.text), cut: fitted.cut, ...(blocks && { blocks }) };
}

/** A set-up of an earlier version goes on under this one. */
function requireVersion(part: string, needed: number, own: number): void {
  if (needed <= own) return;
  throw new InputError(
    `the set-up needs ${part} ${needed} and this worker has ${own}; run one version of Tribunal on all hosts.`,
  );
}
