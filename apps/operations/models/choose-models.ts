import { InputError, OutageError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Agent, Panel } from '../../../core/judgment/judgment.ts';
import { describeTerms } from '../../../core/judgment/terms.ts';
import { servedAs } from '../../../core/panel/agent-names.ts';
import { agentsIn, memberOf, panelOf } from '../../../core/panel/panel.ts';
import { agentsOf, type ModelOffer, type ModelSpec, type Setup } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { type LiveWorker, listLiveWorkers, whyStarting } from '../../../db/queue/workers.ts';
import { loadTerms } from '../../../db/runs/terms.ts';
import { pause } from '../../../workers/repeat.ts';
import { offerOf } from '../../../workers/stages/host.ts';
import type { Session } from '../../runtime/connections.ts';
import {
  DEFAULT_FINBERT_MODEL,
  type ModelSettings,
  type QuestionSettings,
} from '../../runtime/settings/models.ts';
import { choiceOf } from '../../worker/agent-models.ts';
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

/** For work that this process does itself. */
export async function freezeHere(
  session: Session,
  options: FreezeOptions,
  prompts: Prompts,
  trustsTerms: boolean,
): Promise<{ frozen: Frozen; models: HostModels }> {
  const models = await prepareModels(session, options, agentsIn(prompts), { trustsTerms });
  return { models, frozen: await frozenOf(options, prompts, models) };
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
  const workers = await workersServing(session, unnamed.map(servedAs));
  const offers = panelOf(agents, (agent) => {
    const { url, model } = choiceOf(agent, options);
    return url ? undefined : offerFor(workers, `agent:${servedAs(agent)}`, model);
  });
  const toneModel = options.finbertModel === DEFAULT_FINBERT_MODEL ? undefined : options.finbertModel;
  const tone = options.finbert ? offerFor(workers, 'finbert', toneModel) : undefined;
  const rest = agents.filter((agent) => !offers[agent]);
  const models = await prepareModels(session, { ...options, finbert: options.finbert && !tone }, rest, {
    trustsTerms: true,
  });
  return frozenOf(options, prompts, models, offers, tone);
}

async function frozenOf(
  options: FreezeOptions,
  prompts: Prompts,
  { agents, tone }: HostModels,
  offers: Partial<Panel<ModelOffer | undefined>> = {},
  toneOffer?: ModelOffer,
): Promise<Frozen> {
  await checkLabels(prompts, agents);
  const pool = panelOf(agentsIn(prompts), (agent) =>
    agents[agent] ? offerOf(agents[agent]) : (offers[agent] as ModelOffer),
  );
  const finbert = toneOffer?.spec ?? tone.finbert?.spec ?? null;
  return {
    setup: freezeSetup(options, prompts, pool),
    finbert,
    whyNoFinbert: finbert ? null : (tone.missing ?? null),
  };
}

async function workersServing({ pipeline, lifetime }: Session, agents: Agent[]): Promise<LiveWorker[]> {
  for (const deadline = Date.now() + WAIT_FOR_WORKERS_MS; ; await pause(500, lifetime.signal)) {
    lifetime.signal.throwIfAborted();
    const workers = await listLiveWorkers(pipeline.db);
    const unserved = agents.find((agent) => !workers.some(({ stage }) => stage === `agent:${agent}`));
    if (!unserved) return workers;
    if (Date.now() < deadline) continue;
    const waiting = await whyStarting(pipeline.db, `agent:${unserved}`);
    if (waiting) throw new OutageError(`the worker of agent:${unserved} waits on ${waiting}`);
    throw new InputError(
      `no worker serves agent:${unserved}, so its model is unknown; start \`tribunal worker agent\`, or name the model with --llm-url or --llm-model.`,
    );
  }
}

/** Of several workers with one model, the smallest context counts, since any of them may get the task. */
function offerFor(workers: LiveWorker[], stage: string, name: string | undefined): ModelOffer | undefined {
  const offers = workers
    .flatMap((worker) => (worker.stage === stage && worker.offer) || [])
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
