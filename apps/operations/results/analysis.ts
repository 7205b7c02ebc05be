import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  knownRelease,
  type ReleaseDates,
  type Settings,
  settingsFrom,
} from '../../../core/evaluation/settings.ts';
import { isPaperAgent } from '../../../core/panel/agent-names.ts';
import { memberOf, panelOf } from '../../../core/panel/panel.ts';
import { agentsOf, type Setup } from '../../../core/setup.ts';
import { scheduleOf } from '../../../core/trading/rules.ts';
import type { Analysis } from '../../../db/results/analyses.ts';
import type { WindowSettings } from '../../../workers/price-files/price-settings.ts';
import { readWindowChoice } from '../../../workers/price-files/read-factors.ts';
import type { TradingSettings } from '../../runtime/settings/trading.ts';
import { readDictionary } from './read-dictionary.ts';

export interface AnalysisOptions extends Partial<TradingSettings>, WindowSettings {
  dictionary?: string | undefined;
  feature?: string[] | undefined;
  costBps?: number | undefined;
  modelReleased?: ReleaseDates | undefined;
  /** The trading settings that came from variables, and not from flags. */
  deskVariables?: Partial<TradingSettings>;
}

export function settingsIn({
  costBps,
  modelReleased,
  deadBand,
  ...desk
}: AnalysisOptions): Partial<Settings> {
  const schedule = desk.poll || desk.preOpenAt ? scheduleOf(desk) : undefined;
  return { cost_bps: costBps, model_released: modelReleased, dead_band: deadBand, schedule };
}

/** Call it before any scoring, so that a bad word list or factor file is found at once. */
export async function readAnalysis(flags: AnalysisOptions): Promise<Analysis> {
  const { dictionary: path } = flags;
  const dictionary =
    path === undefined ? undefined : { ...(await readDictionary(path)), name: basename(path) };
  const features = flags.feature && [...new Set(flags.feature)];
  const settingsIfNew = settingsIn(flags.deskVariables ?? {});
  return {
    dictionary,
    settings: settingsIn(flags),
    settingsIfNew,
    features,
    ...(await readWindowChoice(flags)),
  };
}

/** Whether it would give the combined aggregator another word list or other features than the run's own. */
export function differsFromStored({ dictionary, features, combines }: Analysis, given: Analysis): boolean {
  return combines === true && !isDeepStrictEqual([dictionary, features], [given.dictionary, given.features]);
}

export function settingsFor(setup: Setup, { settings = {}, combines }: Analysis): Settings {
  const agents = agentsOf(setup);
  const modelOf = (agent: string): string => memberOf(setup.agents, agent).model.name;
  // A date is a model's, so an added agent takes that of another agent with its model.
  const givenFor = (agent: string): string | undefined =>
    agents
      .filter((other) => modelOf(other) === modelOf(agent))
      .map((other) => settings.model_released?.[other])
      .find(Boolean);
  return settingsFrom(settings, {
    model_released: panelOf(
      agents,
      (agent) => (!isPaperAgent(agent) && givenFor(agent)) || knownRelease(modelOf(agent)),
    ),
    dictionary_threshold: combines,
  });
}
