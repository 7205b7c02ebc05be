import { fitToBudget } from '../../core/disclosure/budget.ts';
import { CLEANER_VERSION, cleanSource } from '../../core/disclosure/clean.ts';
import type { CountTokens, Source } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import { withoutControlTokens } from '../../core/judgment/prompt.ts';
import { PROFILES, type Setup } from '../../core/setup.ts';
import type { Reading } from '../../db/readings.ts';

/** Cleans a source and fits it to the set-up's budget. All three agents then read the same input. */
export async function preprocess(
  { source, setup }: { source: Source; setup: Pick<Setup, 'cleaner' | 'budget' | 'profile'> },
  countTokens: CountTokens,
): Promise<Reading> {
  if (setup.cleaner !== CLEANER_VERSION) {
    throw new InputError(
      `the set-up needs text cleaner ${setup.cleaner} and this worker has ${CLEANER_VERSION}; run one version of Tribunal on all hosts.`,
    );
  }
  const clean = cleanSource(source);
  if (clean.text === '')
    return { ...clean, input: '', cut: { tokensBefore: 0, tokensAfter: 0, removed: [] } };
  const fitted = await fitToBudget(clean.text, setup.budget, PROFILES[setup.profile].cut, (text) =>
    countTokens(withoutControlTokens(text)),
  );
  return { ...clean, input: withoutControlTokens(fitted.text), cut: fitted.cut };
}
