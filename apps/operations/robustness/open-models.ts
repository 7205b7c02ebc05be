import { InputError } from '../../../core/errors.ts';
import type { Panel } from '../../../core/judgment/judgment.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { agentsOf, type ModelSpec, type Setup } from '../../../core/setup.ts';
import type { ProbeAccount } from '../../../workers/clients/llm/meter.ts';
import type { AgentModel } from '../../../workers/clients/llm/open-server.ts';
import type { SentenceClassifier } from '../../../workers/stages/finbert/classifier.ts';
import type { ModelSettings } from '../../runtime/settings/models.ts';
import type { RobustnessSettings } from '../../runtime/settings/robustness.ts';
import type { SpendingSettings } from '../../runtime/settings/spending.ts';
import { choiceOf, findAgentModels, type ModelSurroundings } from '../../worker/agent-models.ts';
import { findFinbertModel } from '../../worker/host-models.ts';

const WRITER = 'rewrite';

export interface OpenModels {
  models: Panel<AgentModel>;
  writer: AgentModel;
  finbert: SentenceClassifier | null;
}

/** The models that scored a run, and the one that rewrites. `tone` is the run's FinBERT, if it had one. */
export async function openModels(
  setup: Setup,
  tone: ModelSpec | null,
  options: ModelSettings & RobustnessSettings & SpendingSettings & { probes: ProbeAccount },
  surroundings: ModelSurroundings,
): Promise<OpenModels> {
  const agents = agentsOf(setup);
  const unplaced = agents.find(
    (agent) => memberOf(setup.agents, agent).model.server !== 'embedded' && !choiceOf(agent, options).url,
  );
  if (unplaced)
    throw new InputError(`the run asked its ${unplaced} agent on a server; give its address with --llm-url.`);
  const first = agents[0] as string;
  const own = choiceOf(first, options);
  const { rewriteUrl: url = own.url, rewriteModel, rewriteKey } = options;
  if (url === undefined)
    throw new InputError(
      'a model that runs in this process gives labels and cannot rewrite a text; name a server for that with --rewrite-url.',
    );
  const hasOwnWriter = url !== own.url || rewriteModel !== undefined;
  const prices = { inputPrice: options.rewriteInputPrice, outputPrice: options.rewriteOutputPrice };
  if (hasOwnWriter && typeof options.maxCost === 'number' && Object.values(prices).includes(undefined))
    throw new InputError(
      "--max-cost cannot be kept without the rewriting model's prices; give --rewrite-input-price and --rewrite-output-price.",
    );
  const asked = { ...options, profile: setup.profile, maxInputTokens: setup.budget };
  const models = await (await findAgentModels(agents, asked, surroundings))();
  for (const agent of agents)
    requireSame(
      memberOf(setup.agents, agent).model,
      memberOf(models, agent).spec,
      '--llm-url and --llm-model',
    );
  let writer = memberOf(models, first);
  if (hasOwnWriter) {
    const llmKey = rewriteKey ?? (url === own.url ? own.key : undefined);
    const settings = { ...options, ...prices, llmUrl: url, llmModel: rewriteModel, llmKey };
    writer = (await (await findAgentModels([WRITER], settings, surroundings))())[WRITER];
  }
  const { finbert } = tone ? await (await findFinbertModel(options, surroundings))() : { finbert: null };
  if (tone && finbert) requireSame(tone, finbert.spec, '--finbert-model');
  return { models, writer, finbert };
}

function requireSame(wanted: ModelSpec, found: ModelSpec, flags: string): void {
  if (wanted.name === found.name && wanted.revision === found.revision) return;
  const other = wanted.name === found.name ? 'another version of it' : found.name;
  throw new InputError(
    `the run was scored by ${wanted.name}, and this is ${other}; name the run's with ${flags}.`,
  );
}
