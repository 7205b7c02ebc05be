import type { Agent } from '../judgment/judgment.ts';
import { PAPER_AGENTS } from '../panel/panel.ts';

/** Whoever reads a disclosure with a model that may have seen what followed it. */
export type Reader = Agent | 'finbert';
export const READERS = [...PAPER_AGENTS, 'finbert'] as const;

export type ReleaseDates = Partial<Record<Reader, string>>;

/** All that an evaluation takes besides its rows. Users read it as JSON. */
export interface Settings {
  /** What one purchase or sale costs, in hundredths of a per cent. */
  cost_bps: number;
  /** The day on which each reader's model came out. */
  model_released: ReleaseDates;
  /** Whether the dictionary gets a trained threshold too. A run that was stored without it reports without it. */
  dictionary_threshold?: boolean;
}

export const MAX_COST_BPS = 1000;
export const DEFAULT_SETTINGS: Settings = { cost_bps: 10, model_released: {} };

/** Only the makers' own names: a model that was tuned from one of these may have read later text. */
const KNOWN_RELEASES: [name: RegExp, date: string][] = [
  [/^qwen\/qwen2\.5-[\d.]+b-instruct$/i, '2024-09-19'],
  [/^meta-llama\/llama-3\.2-[13]b-instruct$/i, '2024-09-25'],
  [/^huggingfacetb\/smollm2-[\d.]+[mb]-instruct$/i, '2024-11-01'],
];

export function knownRelease(model: string): string | undefined {
  return KNOWN_RELEASES.find(([name]) => name.test(model))?.[1];
}

/** Each value comes from the first layer that has one. */
export function settingsFrom(...layers: Partial<Settings>[]): Settings {
  const released: ReleaseDates = {};
  const named = layers.flatMap((layer) => Object.keys(layer.model_released ?? {}) as Reader[]);
  // A fixed order, since settings are stored under the hash of their text.
  for (const reader of new Set([...READERS, ...named.sort()])) {
    const date = layers.map((layer) => layer.model_released?.[reader]).find(Boolean);
    if (date) released[reader] = date;
  }
  const cost = layers.find((layer) => layer.cost_bps !== undefined)?.cost_bps;
  const trained = layers.find((layer) => layer.dictionary_threshold !== undefined)?.dictionary_threshold;
  return {
    cost_bps: cost ?? DEFAULT_SETTINGS.cost_bps,
    model_released: released,
    ...(trained && { dictionary_threshold: true }),
  };
}
