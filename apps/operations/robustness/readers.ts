import { predict } from '../../../core/aggregator/predict.ts';
import { NoAnswerError } from '../../../core/errors.ts';
import { type Dictionary, dictionaryTone, dictionaryTones } from '../../../core/evaluation/dictionary.ts';
import { extrasReader } from '../../../core/evaluation/extras.ts';
import type { Agent, Answer, Measured, Panel } from '../../../core/judgment/judgment.ts';
import { VIOLATION } from '../../../core/judgment/reply.ts';
import { linesOf, withViews } from '../../../core/judgment/views.ts';
import { JUDGE } from '../../../core/panel/agent-names.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { type Answers, answersOf } from '../../../core/panel/roster.ts';
import { direction } from '../../../core/report/names.ts';
import type { ReaderCalls } from '../../../core/robustness/changes.ts';
import { agentsOf, agentsOfKind, type Setup } from '../../../core/setup.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { ScoredSentences } from '../../../db/results/sentence-tones.ts';
import type { AgentModel } from '../../../workers/clients/llm/open-server.ts';
import { inJudgesOrder } from '../../../workers/stages/agent/inputs.ts';
import type { SentenceClassifier } from '../../../workers/stages/finbert/classifier.ts';
import { scoreTones, sentencesOf } from '../../../workers/stages/finbert/stage.ts';
import { counterFor } from '../../../workers/stages/host.ts';
import { fitForAgents, type Mask } from '../../../workers/stages/preprocess/preprocess.ts';
import { answerAbout, patiently } from '../tone/agent.ts';
import type { Once } from './kept-replies.ts';

/** All that makes a call about a text, as the run has it. */
export interface Readers {
  setup: Setup;
  models: Panel<AgentModel>;
  finbert: SentenceClassifier | null;
  dictionary: Dictionary | undefined;
  once: Once;
  signal: AbortSignal;
}

export interface Sampled {
  row: RunRow;
  mask: Mask | undefined;
  /** What FinBERT has made of its sentences so far. */
  known: ScoredSentences;
}

export function namesOf({ setup, finbert, dictionary }: Readers): string[] {
  return [
    ...(dictionary ? ['dictionary'] : []),
    ...(finbert ? ['finbert'] : []),
    ...agentsOf(setup),
    'aggregator',
  ];
}

/** `planted` is put at the end of whatever each reader reads, so that no cut hides it. */
export async function callsOn(
  readers: Readers,
  sampled: Sampled,
  text: string,
  planted = '',
): Promise<ReaderCalls> {
  const { finbert, dictionary, signal } = readers;
  const { row, known } = sampled;
  const ending = planted && `\n${planted}`;
  const answers = await answersOn(readers, sampled, text, ending);
  const toned = finbert && (await scoreTones(finbert, { ...sentencesOf(text + ending), known }, signal));
  for (const [sentence, pieces] of toned?.fresh ?? []) known.set(sentence, pieces);
  const { judgments, others } = answersOf(row.roster, answers) as Answers;
  const extras = extrasReader(
    row.roster,
    row.sources?.features ?? [],
  )({
    others,
    columns: row.columns,
    finbertTone: toned?.tone.tone ?? null,
    finbertParts: toned?.tone.parts,
    ...(dictionary && dictionaryTones(dictionary, text + ending)),
  });
  const isWhole = row.roster.every(({ agent, kind }) => kind === 'baseline' || !isViolation(answers[agent]));
  const labels = Object.entries(answers).map(([agent, answer]) => [
    agent,
    answer && !isViolation(answer) ? answer.label : null,
  ]);
  return {
    ...(dictionary && { dictionary: dictionaryTone(dictionary, text + ending).label }),
    ...(toned && { finbert: toned.tone.label }),
    ...Object.fromEntries(labels),
    aggregator: isWhole ? direction(predict(row.served?.aggregator ?? null, judgments, extras).up) : null,
  };
}

function isViolation(answer: Pick<Answer, 'confidenceSource'> | null | undefined): boolean {
  return answer?.confidenceSource === 'violation';
}

async function answersOn(
  { setup, models, once, signal }: Readers,
  { mask }: Sampled,
  text: string,
  ending: string,
): Promise<Panel<Measured | null>> {
  const reading = await fitForAgents(text, mask, setup, counterFor(setup.tokenizers, Object.values(models)));
  const hasJudge = JUDGE in setup.agents;
  const answers: Panel<Measured | null> = {};
  const ask = async (agent: Agent, views?: string): Promise<void> => {
    const [{ prompt, labels, reads }, model] = [memberOf(setup.agents, agent), memberOf(models, agent)];
    const answer = await answerAbout(reading, reads, (read) => {
      const frame = views === undefined ? prompt : withViews(prompt, views);
      const question = { ...frame, text: read + ending, labels, labelOnly: !hasJudge };
      const call = async (): Promise<Answer> => ({
        ...(await patiently(signal, () => model.ask(question, signal)).catch((error) =>
          error instanceof NoAnswerError ? { ...VIOLATION, replies: [] } : Promise.reject(error),
        )),
        replies: [],
      });
      return once([model.spec, question], call, (given) => !isViolation(given));
    });
    answers[agent] = answer && { ...answer, rationale: answer.rationale ?? '' };
  };
  await Promise.all(agentsOf(setup).map((agent) => agent !== JUDGE && ask(agent)));
  if (!hasJudge) return answers;
  const views = inJudgesOrder(agentsOfKind(setup, 'voter')).flatMap((agent) => {
    const answer = answers[agent];
    return answer && !isViolation(answer) ? { ...answer, agent } : [];
  });
  await ask(JUDGE, linesOf(views));
  return answers;
}
