import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { InputError, OutageError } from '../../../core/errors.ts';
import { joinBlocks } from '../../../core/judgment/join-blocks.ts';
import type { Agent, Answer } from '../../../core/judgment/judgment.ts';
import { agentsIn, memberOf, panelOf } from '../../../core/panel/panel.ts';
import { counted } from '../../../core/report/numbers.ts';
import type { Reads } from '../../../core/setup.ts';
import type { Reading } from '../../../db/results/readings.ts';
import { retrying } from '../../../workers/repeat.ts';
import { counterFor, offerOf } from '../../../workers/stages/host.ts';
import { fitForAgents, type Mask } from '../../../workers/stages/preprocess/preprocess.ts';
import type { AgentSettings, QuestionSettings } from '../../runtime/settings/models.ts';
import { findAgentModels } from '../../worker/agent-models.ts';
import { checkLabels, freezeSetup, type Prompts } from '../models/freeze-setup.ts';
import type { ToneTools } from './documents.ts';

const TRIES = 5;
const FIRST_PAUSE_MS = 500;

export type AgentTools = Pick<ToneTools, 'host' | 'progress' | 'lifetime'>;

/**
 * Puts each text to one agent of a panel, as a run would. An answer is null where the text lacks the agent's part.
 * A call that keeps failing ends the command.
 */
export async function askAgent(
  { agent, prompts }: { agent: Agent; prompts: Prompts },
  texts: { text: string; mask?: Mask | undefined }[],
  options: AgentSettings & QuestionSettings,
  { host, progress, lifetime }: AgentTools,
): Promise<{ model: string; answers: (Answer | null)[] }> {
  // Ends the other calls when one has failed.
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const { before, after, labels, reads } = memberOf(prompts, agent);
  const say = (line: string): void => progress.say(line);
  const prepare = await findAgentModels([agent], options, { host, lifetime, say });
  const models = await prepare().finally(() => progress.stop());
  await checkLabels(prompts, models);
  const model = memberOf(models, agent);
  const setup = freezeSetup(
    options,
    prompts,
    panelOf(agentsIn(prompts), () => offerOf(model)),
  );
  const countTokens = counterFor(setup.tokenizers, [model]);
  say(`Putting ${counted(texts.length, 'row')} to the ${agent} agent, on ${model.spec.name}.`);
  const limit = pLimit(model.concurrency);
  const answers = await limit
    .map(texts, async ({ text: whole, mask }) =>
      answerAbout(await fitForAgents(whole, mask, setup, countTokens), reads, (text) =>
        patiently(ending.signal, () => model.ask({ before, text, after, labels }, ending.signal)),
      ),
    )
    .finally(() => {
      limit.clearQueue();
      ending.abort();
    });
  return { model: model.spec.name, answers };
}

/** An agent's answer about the cut text, or about each block of the part that it reads. Null without that part. */
export async function answerAbout(
  { input, blocks }: Pick<Reading, 'input' | 'blocks'>,
  reads: Reads | undefined,
  ask: (text: string) => Promise<Answer>,
): Promise<Answer | null> {
  const judged = [];
  for (const { text, tokens } of reads ? (blocks?.[reads] ?? []) : [{ text: input, tokens: 1 }]) {
    const answer = await ask(text);
    if (answer.confidenceSource === 'violation') return answer;
    judged.push({ tokens, answer });
  }
  return judged.length > 0 ? joinBlocks(judged) : null;
}

/** For a model call that no queue will try again. */
export function patiently<Result>(signal: AbortSignal, call: () => Promise<Result>): Promise<Result> {
  return retrying(signal, call, (error, tries) => {
    if (error instanceof InputError || tries === TRIES) return undefined;
    return (error instanceof OutageError && error.retryAfterMs) || FIRST_PAUSE_MS * 2 ** (tries - 1);
  });
}
