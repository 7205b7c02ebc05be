import { maskFor } from '../../../core/disclosure/mask.ts';
import { InputError } from '../../../core/errors.ts';
import { type Answer, type ConfidenceSource, LABELS } from '../../../core/judgment/judgment.ts';
import { JUDGE } from '../../../core/panel/agent-names.ts';
import type { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import type { Mask } from '../../../workers/stages/preprocess/preprocess.ts';
import { withLifetime } from '../../runtime/lifetime.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import type { Progress } from '../../runtime/progress.ts';
import type {
  AgentSettings,
  LocalModelSettings,
  QuestionSettings,
  TrySettings,
} from '../../runtime/settings/models.ts';
import { locateAgent, readAgent } from '../models/agent-files.ts';
import { type Accuracies, agentAccuracy, commonestAccuracy, requireLabels } from './accuracy.ts';
import { askAgent } from './agent.ts';
import { readDocuments } from './documents.ts';
import { readLabelled, sampleOf } from './labelled.ts';

const FEW = { disclosures: 5, labelled: 100 };

export type TryOptions = TrySettings & InputSettings & LocalModelSettings & AgentSettings & QuestionSettings;

interface Row {
  id: string;
  text: string;
  mask?: Mask | undefined;
  /** The user's own. */
  label?: string;
}

/** Users read this as JSON. Without an answer, the source says why, and the rest is null. */
export interface TriedRow {
  id: string;
  label: string | null;
  confidence: number | null;
  confidence_source: ConfidenceSource;
  probabilities: Answer['probabilities'] | null;
  rationale: string | null;
  your_label?: string | undefined;
}

export interface Tried {
  agent: string;
  model: string;
  labels: readonly string[];
  answers: TriedRow[];
  agreement: Accuracies | null;
}

/** One agent's answers on a few rows. Nothing is stored. */
export async function tryAgent(
  given: string,
  inputs: string[],
  options: TryOptions,
  progress: Progress,
): Promise<Tried> {
  const located = await locateAgent(given, options);
  const { agent } = located;
  if (agent === JUDGE)
    throw new InputError(
      "the judge needs the voters' answers; try it with `tribunal run --add-agent judge` on a few rows.",
    );
  const file = await readAgent(located, options);
  const { labels = LABELS } = file;
  const all = options.labelled ? await readLabelled(inputs, options) : null;
  if (all) requireLabels(all, labels, "the agent's");
  const rows: Row[] = all
    ? sampleOf(all, options.sample ?? FEW.labelled).map(({ origin, ...row }) => ({ ...row, id: origin }))
    : await firstDisclosures(inputs, options, progress);
  const { model, answers } = await withLifetime((lifetime) => {
    const tools = { host: createModelHost(options, progress, lifetime), progress, lifetime };
    return askAgent({ agent, prompts: { [agent]: file } }, rows, options, tools);
  });
  const truth = rows.map(({ label = '' }) => label.toLowerCase());
  return {
    agent,
    model,
    labels,
    answers: rows.map((row, at) => triedRow(row, answers[at] ?? null)),
    agreement: all && {
      rows: all.length,
      methods: {
        commonest_label: commonestAccuracy(truth),
        [`${agent}_agent`]: { model, ...agentAccuracy(truth, answers) },
      },
    },
  };
}

async function firstDisclosures(inputs: string[], options: TryOptions, progress: Progress): Promise<Row[]> {
  const rows: Row[] = [];
  const documents = readDocuments(
    await listInputs(inputs),
    { ...options, timeOptional: !options.mask },
    progress,
  );
  for await (const { id, text, source, releasedAt } of documents) {
    const mask = options.mask ? maskFor(source, text, releasedAt) : undefined;
    if (rows.push({ id, text, mask }) === (options.sample ?? FEW.disclosures)) break;
  }
  return rows;
}

function triedRow({ id, label }: Row, answer: Answer | null): TriedRow {
  const said = answer?.confidenceSource === 'violation' ? null : answer;
  return {
    id,
    label: said?.label ?? null,
    confidence: said?.confidence ?? null,
    confidence_source: answer?.confidenceSource ?? 'absent',
    probabilities: said?.probabilities ?? null,
    rationale: said?.rationale ?? null,
    your_label: label,
  };
}
