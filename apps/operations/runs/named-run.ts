import { hashOfValue } from '../../../core/hash.ts';
import type { Agent } from '../../../core/judgment/judgment.ts';
import { agentsIn, memberOf } from '../../../core/panel/panel.ts';
import { agentsOf, type Setup } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { findRunIfAny, findSameRun, nameIsTaken, type Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { DEFAULT_EMBEDDED_MODEL } from '../../runtime/settings/models.ts';
import { choiceOf, specNamesOf } from '../../worker/agent-models.ts';
import type { FreezeOptions } from '../models/choose-models.ts';
import { agentSpecOf, type Prompts, textRules } from '../models/freeze-setup.ts';
import type { RunRequest } from './open-run.ts';

/**
 * The run that a request's name would resume. It refuses the name at once where the settings alone show that the run
 * is another one. What only the models can show is left to `openRun`. `worksHere` is false if workers give the models.
 */
export async function findNamedRun(
  db: Queries,
  request: Omit<RunRequest, 'load'>,
  options: FreezeOptions & { worksHere?: boolean },
  prompts: Prompts,
): Promise<Run | undefined> {
  const run = request.name === undefined ? undefined : await findRunIfAny(db, request.name);
  if (!run) return undefined;
  if (mayFreezeAs(await new Specs().setup(db, run.setup), options, prompts)) {
    const wanted = { ...request, setup: run.setup, finbert: options.finbert ? run.finbert : null };
    for (const inputs of [request.inputs, ...(request.earlierInputs ?? [])])
      if (await findSameRun(db, { ...wanted, inputs })) return run;
  }
  throw nameIsTaken(run.name);
}

function mayFreezeAs(
  setup: Setup,
  options: FreezeOptions & { worksHere?: boolean },
  prompts: Prompts,
): boolean {
  const mayAskAlike = (agent: Agent): boolean => {
    const stored = memberOf(setup.agents, agent);
    const choice = choiceOf(agent, options);
    const isEmbedded = !choice.url && options.worksHere;
    const model = choice.model ?? (isEmbedded ? DEFAULT_EMBEDDED_MODEL : undefined);
    return (
      hashOfValue(agentSpecOf(memberOf(prompts, agent), stored.model)) === hashOfValue(stored) &&
      (model === undefined || specNamesOf(model).includes(stored.model.name)) &&
      (stored.model.server === 'embedded' ? !choice.url : !isEmbedded)
    );
  };
  const { profile, mask } = textRules(options);
  return (
    profile === setup.profile &&
    mask === setup.mask &&
    setup.budget <= (options.maxInputTokens ?? setup.budget) &&
    agentsOf(setup).join() === agentsIn(prompts).join() &&
    agentsOf(setup).every(mayAskAlike)
  );
}
