import { InputError, messageOf, OutageError } from '../../core/errors.ts';
import type { Agent, Panel } from '../../core/judgment/judgment.ts';
import type { AgentModel } from '../../workers/clients/llm/open-server.ts';
import type { SentenceClassifier } from '../../workers/stages/finbert/classifier.ts';
import type { Session } from '../runtime/connections.ts';
import { createModelHost } from '../runtime/model-host.ts';
import {
  DEFAULT_FINBERT_MODEL,
  type FinbertSettings,
  type ModelSettings,
} from '../runtime/settings/models.ts';
import { findAgentModels, type ModelSurroundings } from './agent-models.ts';

/** The models that this process can call. */
export interface HostModels {
  agents: Panel<AgentModel>;
  tone: FinbertChoice;
}

/** Checks every model's name and address first, and only then downloads and builds. */
export async function prepareModels(
  { pipeline, lifetime, progress }: Session,
  settings: ModelSettings,
  agents: readonly Agent[],
  how: Pick<ModelSurroundings, 'trustsTerms' | 'onWait'> = {},
): Promise<HostModels> {
  const host = createModelHost(settings, progress, lifetime);
  const surroundings = { host, lifetime, db: pipeline.db, say: progress.say.bind(progress), ...how };
  const prepareAgents = await findAgentModels(agents, settings, surroundings);
  const prepareFinbert = await findFinbertModel(settings, surroundings);
  return { agents: await prepareAgents(), tone: await prepareFinbert() };
}

type FinbertChoice = { finbert: SentenceClassifier | null; missing?: string };

/** As `findAgentModels`. No prediction needs the baseline, so a download that fails only leaves it out. */
export async function findFinbertModel(
  settings: FinbertSettings,
  { host, say }: ModelSurroundings,
): Promise<() => Promise<FinbertChoice>> {
  if (!settings.finbert)
    return async () => ({ finbert: null, missing: 'it was turned off with --no-finbert.' });
  const goOnWithout = (error: unknown): FinbertChoice => {
    const notTheUsersFault = error instanceof InputError && settings.finbertModel === DEFAULT_FINBERT_MODEL;
    if (!(error instanceof OutageError || notTheUsersFault)) throw error;
    say(`Going on without the FinBERT baseline: ${messageOf(error)}`);
    return { finbert: null, missing: messageOf(error) };
  };
  const { findFinbert } = await import('../../workers/stages/finbert/finbert.ts');
  try {
    const { prepare } = await findFinbert(host, settings.finbertModel);
    return () => prepare().then((finbert) => ({ finbert }), goOnWithout);
  } catch (error) {
    const choice = goOnWithout(error);
    return async () => choice;
  }
}
