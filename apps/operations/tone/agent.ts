import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { InputError, OutageError } from '../../../core/errors.ts';
import type { Agent, Ask, Judgment, Question } from '../../../core/judgment/judgment.ts';
import { withoutControlTokens } from '../../../core/judgment/prompt.ts';
import { agentsIn, memberOf, panelOf } from '../../../core/panel/panel.ts';
import { counted } from '../../../core/report/numbers.ts';
import { PROFILES } from '../../../core/setup.ts';
import { retrying } from '../../../workers/repeat.ts';
import { counterFor, offerOf } from '../../../workers/stages/host.ts';
import { findAgentModels } from '../../worker/agent-models.ts';
import { freezeSetup, readPrompts } from '../models/freeze-setup.ts';
import type { ToneOptions, ToneTools } from './documents.ts';

const TRIES = 5;
const FIRST_PAUSE_MS = 500;

/** Puts each text to one agent with a run's prompt and budget. A call that keeps failing ends the command. */
export async function askAgent(
  agent: Agent,
  texts: string[],
  options: ToneOptions,
  { host, progress, lifetime }: ToneTools,
): Promise<{ model: string; judgments: Judgment[] }> {
  // Ends the other calls when one has failed.
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const prompts = await readPrompts(options);
  const say = (line: string): void => progress.say(line);
  const prepare = await findAgentModels([agent], options, { host, lifetime, say });
  const model = memberOf(await prepare().finally(() => progress.stop()), agent);
  const { budget, tokenizers } = freezeSetup(
    options,
    prompts,
    panelOf(agentsIn(prompts), () => offerOf(model)),
  );
  const countTokens = counterFor(tokenizers, [model]);
  say(`Asking the ${agent} agent, on ${model.spec.name}, about ${counted(texts.length, 'row')}.`);
  const limit = pLimit(model.concurrency);
  const judgments = await limit
    .map(texts, async (whole) => {
      const { text } = await fitToBudget(
        withoutControlTokens(whole),
        budget,
        PROFILES[options.profile].cut,
        countTokens,
      );
      return askPatiently(model.ask, { ...memberOf(prompts, agent), text }, ending.signal);
    })
    .finally(() => {
      limit.clearQueue();
      ending.abort();
    });
  return { model: model.spec.name, judgments };
}

async function askPatiently(ask: Ask, question: Question, signal: AbortSignal): Promise<Judgment> {
  const {
    replies: _,
    rationale,
    ...judgment
  } = await retrying(
    signal,
    () => ask(question, signal),
    (error, tries) => {
      if (error instanceof InputError || tries === TRIES) return undefined;
      return (error instanceof OutageError && error.retryAfterMs) || FIRST_PAUSE_MS * 2 ** (tries - 1);
    },
  );
  return { ...judgment, rationale: rationale ?? '' };
}
