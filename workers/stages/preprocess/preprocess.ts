import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { CLEANER_VERSION, cleanSource } from '../../../core/disclosure/clean.ts';
import type { CountTokens, Source } from '../../../core/disclosure/disclosure.ts';
import { MASK_VERSION, maskFor } from '../../../core/disclosure/mask.ts';
import { InputError } from '../../../core/errors.ts';
import { withoutControlTokens } from '../../../core/judgment/prompt.ts';
import { PROFILES, type Setup } from '../../../core/setup.ts';
import type { Reading } from '../../../db/results/readings.ts';

export interface Unread {
  source: Source;
  releasedAt: number;
  setup: Pick<Setup, 'cleaner' | 'mask' | 'budget' | 'profile'>;
}

/** Cleans a source and fits it to the set-up's budget. All three agents then read the same input. */
export async function preprocess(
  { source, releasedAt, setup }: Unread,
  countTokens: CountTokens,
): Promise<Reading> {
  requireVersion('text cleaner', setup.cleaner, CLEANER_VERSION);
  if (setup.mask) requireVersion('masking', setup.mask, MASK_VERSION);
  const clean = cleanSource(source);
  if (clean.text === '')
    return { ...clean, input: '', cut: { tokensBefore: 0, tokensAfter: 0, removed: [] } };
  const mask = setup.mask ? maskFor(source, clean.text, releasedAt) : undefined;
  // Passages are chosen from the text as it is, and counted as the agents will get them.
  const asInput = (text: string): string => withoutControlTokens(mask?.(text) ?? text);
  const fitted = await fitToBudget(clean.text, setup.budget, PROFILES[setup.profile].cut, (text) =>
    countTokens(asInput(text)),
  );
  return { ...clean, input: asInput(fitted.text), cut: fitted.cut };
}

/** A set-up of an earlier version goes on under this one. */
function requireVersion(part: string, needed: number, own: number): void {
  if (needed <= own) return;
  throw new InputError(
    `the set-up needs ${part} ${needed} and this worker has ${own}; run one version of Tribunal on all hosts.`,
  );
}
