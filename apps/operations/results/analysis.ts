import { basename } from 'node:path';
import { type Dictionary, dictionaryTone } from '../../../core/evaluation/dictionary.ts';
import type { LivePrediction } from '../../../core/evaluation/scored-row.ts';
import {
  knownRelease,
  type ReleaseDates,
  type Settings,
  settingsFrom,
} from '../../../core/evaluation/settings.ts';
import { memberOf, panelOf } from '../../../core/panel/panel.ts';
import { agentsOf, type Setup } from '../../../core/setup.ts';
import type { Database } from '../../../db/database.ts';
import { withEvidence } from '../../../db/results/evidence.ts';
import { loadLivePredictions } from '../../../db/results/live-record.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import { loadTexts, storeTexts } from '../../../db/runs/texts.ts';
import { readDictionary } from './read-dictionary.ts';

/** What a user adds to the stored answers for an evaluation. */
export interface Analysis {
  dictionary?: (Dictionary & { name: string }) | undefined;
  settings?: Partial<Settings>;
}

export interface AnalysisOptions {
  dictionary?: string | undefined;
  costBps?: number | undefined;
  modelReleased?: ReleaseDates | undefined;
}

export function settingsIn({ costBps, modelReleased }: AnalysisOptions): Partial<Settings> {
  return { cost_bps: costBps, model_released: modelReleased };
}

/** Call it before any scoring, so that a bad word list is found at once. */
export async function readAnalysis(flags: AnalysisOptions): Promise<Analysis> {
  const { dictionary: path } = flags;
  const dictionary =
    path === undefined ? undefined : { ...(await readDictionary(path)), name: basename(path) };
  return { dictionary, settings: settingsIn(flags) };
}

/** Gives the hash that a run keeps it by. */
export async function storeAnalysis(db: Database, analysis: Analysis): Promise<string> {
  const json = JSON.stringify(analysis, (_, value) => (value instanceof Set ? [...value] : value));
  return (await storeTexts(db, [json]))[0] as string;
}

/** What the run was given, wherever `given` is silent. */
export async function withStoredAnalysis(
  db: Database,
  hash: string | null,
  given: Analysis,
): Promise<Analysis> {
  if (hash === null) return given;
  const json = (await loadTexts(db, [hash])).get(hash) as string;
  const stored: Analysis = JSON.parse(json, (_, value) => (Array.isArray(value) ? new Set(value) : value));
  return {
    dictionary: given.dictionary ?? stored.dictionary,
    settings: settingsFrom(given.settings ?? {}, stored.settings ?? {}),
  };
}

export function settingsFor(setup: Setup, { settings = {} }: Analysis): Settings {
  return settingsFrom(settings, {
    model_released: panelOf(agentsOf(setup), (agent) =>
      knownRelease(memberOf(setup.agents, agent).model.name),
    ),
  });
}

/** Gives each row its live prediction, if it has one, and its dictionary tone. */
export async function annotateRows(
  db: Database,
  setup: string,
  rows: RunRow[],
  { dictionary }: Analysis,
): Promise<void> {
  const live = firstVersions(rows, await loadLivePredictions(db, setup));
  for (const row of rows) row.live = live.get(row) ?? null;
  if (!dictionary) return;
  for await (const [row, { text }] of withEvidence(db, setup, rows, ['text']))
    row.dictionaryTone = dictionaryTone(dictionary, text).tone;
}

/** A corrected text under the same id is one more prediction of the same return. Only the first version counts. */
function firstVersions(
  rows: RunRow[],
  byDisclosure: Map<number, LivePrediction>,
): Map<RunRow, LivePrediction> {
  const first = new Map<string, [RunRow, LivePrediction]>();
  // Disclosures are numbered as they arrive.
  for (const row of rows
    .filter((row) => byDisclosure.has(row.disclosure))
    .sort((a, b) => a.disclosure - b.disclosure)) {
    const prediction = byDisclosure.get(row.disclosure) as LivePrediction;
    const key = JSON.stringify([row.id, row.ticker, row.outcomes[prediction.target].date]);
    if (!first.has(key)) first.set(key, [row, prediction]);
  }
  return new Map(first.values());
}
