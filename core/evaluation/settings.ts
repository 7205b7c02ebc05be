import type { Agent } from '../judgment/judgment.ts';
import { PAPER_AGENTS } from '../panel/panel.ts';
import { DEFAULT_RULES, type Schedule, type TradingRules } from '../trading/rules.ts';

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
  /** The portfolio's rules, both or neither. A run that was stored without them trades every row. */
  dead_band?: number;
  schedule?: Schedule;
}

export const MAX_COST_BPS = 1000;
export const DEFAULT_SETTINGS: Settings = { cost_bps: 10, model_released: {} };

const EVERY_ROW: TradingRules = { dead_band: 0, schedule: { poll_seconds: 0 }, trades_without_view: true };

export function rulesOf({ dead_band = 0, schedule }: Settings): TradingRules {
  return schedule ? { dead_band, schedule } : EVERY_ROW;
}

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
  const first = <Key extends keyof Settings>(key: Key): Settings[Key] | undefined =>
    layers.find((layer) => layer[key] !== undefined)?.[key];
  const [band, schedule] = [first('dead_band'), first('schedule')];
  return {
    cost_bps: first('cost_bps') ?? DEFAULT_SETTINGS.cost_bps,
    model_released: released,
    ...(first('dictionary_threshold') && { dictionary_threshold: true }),
    ...((band !== undefined || schedule) && {
      dead_band: band ?? DEFAULT_RULES.dead_band,
      schedule: schedule ?? DEFAULT_RULES.schedule,
    }),
  };
}
