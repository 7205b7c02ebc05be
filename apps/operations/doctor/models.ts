import { groupBy } from '../../../core/collections.ts';
import { explain } from '../../../core/errors.ts';
import type { Agent } from '../../../core/judgment/judgment.ts';
import { departuresOfTerms, type Terms, TOPICS } from '../../../core/judgment/terms.ts';
import { textBudget } from '../../../core/judgment/text-budget.ts';
import { ADDED, servedAs } from '../../../core/panel/agent-names.ts';
import { agentsIn, memberOf, PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { chooseDevice } from '../../../workers/inference/choose-device.ts';
import type { HostOptions } from '../../../workers/inference/host-options.ts';
import { ModelProcess } from '../../../workers/inference/process/model-process.ts';
import { findEmbeddedAgent } from '../../../workers/stages/agent/embedded-agent.ts';
import { ASSUMED_CONTEXT } from '../../../workers/stages/host.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import { UNREPORTED } from '../../runtime/progress.ts';
import { DEFAULT_EMBEDDED_MODEL, ownSetting } from '../../runtime/settings/models.ts';
import type { DoctorSettings } from '../../runtime/settings/services.ts';
import { choiceOf, findAgentModels, type ModelSurroundings } from '../../worker/agent-models.ts';
import { findFinbertModel } from '../../worker/host-models.ts';
import { type Prompts, readPrompts, wantedBudget } from '../models/freeze-setup.ts';
import type { Check, Diagnoses, Diagnosis, Surroundings } from './check.ts';

const SAMPLE = 'Revenue rose 12% in the quarter. The company raised its outlook, and sees no new risks.';

export function agentChecks(options: DoctorSettings): Check[] {
  const kept = PAPER_AGENTS.filter((agent) => !options.dropAgent?.includes(agent));
  const agents = [...kept, ...(options.addAgent ? [ADDED] : [])];
  const sharing = groupBy(agents, (agent) => JSON.stringify(choiceOf(agent, options)));
  return [...sharing.values()].map(([agent = ADDED, ...others]): Check => {
    const onServer = choiceOf(agent, options).url !== undefined;
    return {
      name: sharing.size === 1 ? 'agents' : [agent, ...others].join('+'),
      setting: onServer ? `--${ownSetting(options, agent, 'Url') ? agent : 'llm'}-url` : 'HF_ENDPOINT',
      run: (surroundings) => (onServer ? checkServer : checkEmbedded)(agent, surroundings),
    };
  });
}

/** The device has a check of its own, and must not fail those of the models. */
function withHost({ options, lifetime, say }: Surroundings): ModelSurroundings {
  return { host: createModelHost({ ...options, device: 'cpu' }, UNREPORTED, lifetime), lifetime, say };
}

async function* checkServer(agent: Agent, surroundings: Surroundings): Diagnoses {
  const { options, lifetime } = surroundings;
  const choice = choiceOf(agent, options);
  const prepare = await findAgentModels([agent], options, withHost(surroundings));
  const { spec, contextTokens, terms, ask } = memberOf(await prepare(), agent);
  const kind = spec.server === 'other' ? '' : ` on ${spec.server}`;
  yield {
    about: 'model',
    status: 'ok',
    detail: `${spec.name}${kind}, at ${new URL(choice.url ?? '').origin}.`,
  };
  const prompts = await readPrompts(options);
  yield { about: 'context', ...diagnoseContext(contextTokens, 'server', prompts, options) };

  for (const about of TOPICS) {
    const departures = departuresOfTerms(terms as Terms, [about]);
    yield departures.length === 0
      ? { about, status: 'ok', detail: 'as the method asks.' }
      : { about, status: 'warning', detail: `the model ${departures.join('; it ')}.` };
  }

  const asked = agentsIn(prompts).find((name) => servedAs(name) === agent) ?? agent;
  const { confidenceSource, replies } = await ask(
    { ...memberOf(prompts, asked), text: SAMPLE },
    lifetime.signal,
  );
  const reply = JSON.stringify(replies[0]?.content.slice(0, 60));
  yield confidenceSource === 'violation'
    ? {
        about: 'reply',
        status: 'failed',
        detail: `a sample disclosure got ${reply}, which has no label; check the model and the prompt.`,
      }
    : { about: 'reply', status: 'ok', detail: 'a sample disclosure got a label.' };
}

async function* checkEmbedded(agent: Agent, surroundings: Surroundings): Diagnoses {
  const { options } = surroundings;
  const name = choiceOf(agent, options).model ?? DEFAULT_EMBEDDED_MODEL;
  const { contextTokens } = await findEmbeddedAgent(withHost(surroundings).host, name);
  yield {
    about: 'model',
    status: 'ok',
    detail: `${name} can run here, by its settings; no weights were loaded.`,
  };
  yield {
    about: 'context',
    ...diagnoseContext(contextTokens, 'embedded', await readPrompts(options), options),
  };
}

function diagnoseContext(
  tokens: number | null,
  where: 'server' | 'embedded',
  prompts: Prompts,
  options: DoctorSettings,
): Diagnosis {
  const wanted = wantedBudget(options, where);
  if (tokens === null) {
    const detail = `the server does not tell it, and no probe found a limit, so ${ASSUMED_CONTEXT} tokens are assumed; --llm-context gives another.`;
    return { status: 'ok', detail };
  }
  try {
    const budget = textBudget(tokens, Object.values(prompts), wanted);
    const room = `${tokens} tokens, of which a disclosure gets ${budget}`;
    return budget < (wanted ?? 0)
      ? { status: 'warning', detail: `${room} and not ${wanted}; give the model a larger context.` }
      : { status: 'ok', detail: `${room}.` };
  } catch (error) {
    return { status: 'failed', detail: explain(error) };
  }
}

export async function* checkFinbert(surroundings: Surroundings): Diagnoses {
  const { options } = surroundings;
  if (!options.finbert) return yield { status: 'skipped', detail: 'it is turned off with --no-finbert.' };
  const complaints: string[] = [];
  await findFinbertModel(options, { ...withHost(surroundings), say: (line) => complaints.push(line) });
  yield complaints.length > 0
    ? { status: 'warning', detail: complaints.join(' ') }
    : {
        status: 'ok',
        detail: `${options.finbertModel} can run here, by its settings; no weights were loaded.`,
      };
}

export async function* checkDevice({ options, lifetime, say }: Surroundings): Diagnoses {
  const { device, precision } = options;
  const { signal } = lifetime;
  const trial = new ModelProcess(signal);
  lifetime.defer(() => trial.end());
  const chosen = await chooseDevice(trial, { device, precision, signal, say } as HostOptions);
  // Choosing takes the CPU on trust, and the runtime may not even load here.
  if (chosen === 'cpu') await trial.call('tryDevice', { device: chosen });
  const hint =
    device === 'auto' && chosen === 'cpu' ? '; to see why a GPU is not used, pass --device cuda' : '';
  yield {
    status: 'ok',
    detail: `a small graph ran on ${chosen === 'cpu' ? 'the CPU' : `the GPU (${chosen})`}${hint}.`,
  };
}
