import { InputError, OutageError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Panel } from '../../../core/judgment/judgment.ts';
import { describeTerms } from '../../../core/judgment/terms.ts';
import { agentsIn, memberOf, panelOf } from '../../../core/panel/panel.ts';
import { agentsOf, type ModelOffer, type ModelSpec, type Setup } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { type LiveWorker, listLiveWorkers, offersOf, whyStarting } from '../../../db/queue/workers.ts';
import { loadTerms } from '../../../db/runs/terms.ts';
import { pause } from '../../../workers/repeat.ts';
import { offerOf } from '../../../workers/stages/host.ts';
import type { Session } from '../../runtime/connections.ts';
import {
  DEFAULT_FINBERT_MODEL,
  type ModelSettings,
  type QuestionSettings,
} from '../../runtime/settings/models.ts';
import { choiceOf, roleOf } from '../../worker/agent-models.ts';
import { type HostModels, prepareModels } from '../../worker/host-models.ts';
import { checkLabels, freezeSetup, type Prompts } from './freeze-setup.ts';

const WAIT_FOR_WORKERS_MS = 10_000;

/** All that a run's results depend on, beside its rows. */
export interface Frozen {
  setup: Setup;
  finbert: ModelSpec | null;
  whyNoFinbert: string | null;
}

export type FreezeOptions = ModelSettings & QuestionSettings;

/** What workers already serve, and so need not be loaded here. */
interface Served {
  agents: Partial<Panel<ModelOffer | undefined>>;
  finbert?: ModelOffer | undefined;
}

/** Loads the models that are not served, and freezes the set-up of them all. */
export async function loadAndFreeze(
  session: Session,
  options: FreezeOptions,
  prompts: Prompts,
  trustsTerms: boolean,
  served: Served = { agents: {} },
): Promise<{ frozen: Frozen; models: HostModels }> {
  const agents = agentsIn(prompts);
  const rest = agents.filter((agent) => !served.agents[agent]);
  const wanted = { ...options, finbert: options.finbert && !served.finbert };
  const models = await prepareModels(session, wanted, rest, { trustsTerms });
  await checkLabels(prompts, models.agents);
  const pool = panelOf(agents, (agent) => served.agents[agent] ?? offerOf(memberOf(models.agents, agent)));
  const finbert = (served.finbert ?? models.tone.finbert)?.spec ?? null;
  const whyNoFinbert = finbert ? null : (models.tone.missing ?? null);
  return { models, frozen: { setup: freezeSetup(options, prompts, pool), finbert, whyNoFinbert } };
}

/**
 * For work that is left to workers. A model without an address is the one that they serve: it may need a
 * GPU that this host lacks, and its precision there is part of the set-up.
 */
export async function freezeForWorkers(
  session: Session,
  options: FreezeOptions,
  prompts: Prompts,
): Promise<Frozen> {
  const agents = agentsIn(prompts);
  const unnamed = agents.filter((agent) => !choiceOf(agent, options).url && !choiceOf(agent, options).model);
  const workers = await workersServing(session, unnamed.map(roleOf));
  const offers = panelOf(agents, (agent) => {
    const { url, model } = choiceOf(agent, options);
    return url ? undefined : offerFor(workers, roleOf(agent), model);
  });
  const toneModel = options.finbertModel === DEFAULT_FINBERT_MODEL ? undefined : options.finbertModel;
  const finbert = options.finbert ? offerFor(workers, 'finbert', toneModel) : undefined;
  return (await loadAndFreeze(session, options, prompts, true, { agents: offers, finbert })).frozen;
}

async function workersServing({ pipeline, lifetime }: Session, roles: string[]): Promise<LiveWorker[]> {
  for (const deadline = Date.now() + WAIT_FOR_WORKERS_MS; ; await pause(500, lifetime.signal)) {
    lifetime.signal.throwIfAborted();
    const workers = await listLiveWorkers(pipeline.db);
    const unserved = roles.find((role) => offersOf(workers, role).length === 0);
    if (!unserved) return workers;
    if (Date.now() < deadline) continue;
    const waiting = await whyStarting(pipeline.db, unserved);
    if (waiting) throw new OutageError(`the worker for ${unserved} waits on ${waiting}`);
    throw new InputError(
      `no worker serves ${unserved}, so its model is unknown; start \`tribunal worker agent\`, or name the model with --llm-url or --llm-model.`,
    );
  }
}

/** Of several workers with one model, the smallest context counts, since any of them may get the task. */
function offerFor(workers: LiveWorker[], stage: string, name: string | undefined): ModelOffer | undefined {
  const offers = offersOf(workers, stage)
    .filter(({ spec }) => name === undefined || spec.name === name)
    .sort((a, b) => (a.contextTokens ?? Number.MAX_VALUE) - (b.contextTokens ?? Number.MAX_VALUE));
  const specs = [...new Map(offers.map(({ spec }) => [hashOfValue(spec), spec])).values()];
  if (specs.length <= 1) return offers[0];
  throw new InputError(
    `the workers of ${stage} serve different models (${specs.map(describeModel).join('; ')}); name one, or stop the other workers.`,
  );
}

function describeModel({ name, server, precision }: ModelSpec): string {
  return `${name} (${[server === 'other' ? 'server' : server, precision].filter(Boolean).join(', ')})`;
}

/** The lines that open a run: its models and budget, and where their servers' terms depart from the method. */
export async function describeSetup(db: Queries, setup: Setup): Promise<string> {
  const { agents, budget, profile } = setup;
  const terms = await loadTerms(db, setup);
  const models = new Set(
    agentsOf(setup).map((agent) => {
      const [{ model }, answersAs] = [memberOf(agents, agent), terms[agent]?.answersAs];
      return (
        describeModel(model) +
        (answersAs && answersAs !== model.name ? `, which answers as ${answersAs}` : '')
      );
    }),
  );
  return [
    `Agents: ${[...models].join(', ')}; ${profile} profile; up to ${budget.toLocaleString('en-US')} tokens of each text.`,
    ...describeTerms(setup, terms),
  ].join('\n');
}
