import { InputError } from '../../core/errors.ts';
import type { Dictionary } from '../../core/evaluation/dictionary.ts';
import { type Settings, settingsFrom } from '../../core/evaluation/settings.ts';
import { choiceWith, type WindowChoice } from '../../core/market/event-windows.ts';
import type { Queries } from '../database.ts';
import { loadTexts, storeTexts } from '../runs/texts.ts';

/** What a user adds to the stored answers for an evaluation. */
export interface Analysis extends WindowChoice {
  dictionary?: (Dictionary & { name: string }) | undefined;
  settings?: Partial<Settings>;
  /** What a new run has where `settings` is silent. It changes no run that exists. */
  settingsIfNew?: Partial<Settings>;
  /** Headers of the input's own columns, which the combined aggregator may use. */
  features?: string[] | undefined;
  /** A run without this mark has no combined aggregator and no trained dictionary, so that its numbers stand. */
  combines?: true | undefined;
}

/** What a run was given before, wherever `given` is silent. */
export function withStored(stored: Analysis, given: Analysis): Analysis {
  if (!stored.combines && given.features)
    throw new InputError(
      'this run is from before --feature, and keeps its numbers; score its rows under a new --name, which reuses the stored answers.',
    );
  return {
    dictionary: given.dictionary ?? stored.dictionary,
    settings: settingsFrom(given.settings ?? {}, stored.settings ?? {}),
    features: given.features ?? stored.features,
    combines: stored.combines,
    ...choiceWith(stored, given),
  };
}

/** Gives the hash that it is kept by. */
export async function storeAnalysis(db: Queries, analysis: Analysis): Promise<string> {
  const json = JSON.stringify(analysis, (_, value) => (value instanceof Set ? [...value] : value));
  return (await storeTexts(db, [json]))[0] as string;
}

export async function loadAnalysis(db: Queries, hash: string | null | undefined): Promise<Analysis> {
  if (!hash) return {};
  const json = (await loadTexts(db, [hash])).get(hash) as string;
  const analysis = JSON.parse(json);
  const { dictionary } = analysis;
  for (const key in dictionary)
    if (Array.isArray(dictionary[key])) dictionary[key] = new Set(dictionary[key]);
  return analysis;
}
