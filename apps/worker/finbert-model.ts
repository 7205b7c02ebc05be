import { InputError, messageOf, OutageError } from '../../core/errors.ts';
import type { Finbert } from '../../workers/stages/finbert/finbert.ts';
import { finbertModelOption } from '../cli/local-model-flags.ts';
import type { ModelSurroundings } from './agent-models.ts';

export interface FinbertFlags {
  finbert: boolean;
  finbertModel: string;
}

export type FinbertChoice = { finbert: Finbert; missing?: never } | { finbert: null; missing: string };

/** As `findAgentModels`. No prediction needs the baseline, so a download that fails only leaves it out. */
export async function findFinbertModel(
  flags: FinbertFlags,
  { host, say }: ModelSurroundings,
): Promise<() => Promise<FinbertChoice>> {
  if (!flags.finbert) return async () => ({ finbert: null, missing: 'it was turned off with --no-finbert.' });
  const goOnWithout = (error: unknown): FinbertChoice => {
    const notTheUsersFault =
      error instanceof InputError && flags.finbertModel === finbertModelOption().defaultValue;
    if (!(error instanceof OutageError || notTheUsersFault)) throw error;
    say(`Going on without the FinBERT baseline: ${messageOf(error)}`);
    return { finbert: null, missing: messageOf(error) };
  };
  const { findFinbert } = await import('../../workers/stages/finbert/finbert.ts');
  try {
    const { prepare } = await findFinbert(host, flags.finbertModel);
    return () => prepare().then((finbert) => ({ finbert }), goOnWithout);
  } catch (error) {
    const choice = goOnWithout(error);
    return async () => choice;
  }
}
