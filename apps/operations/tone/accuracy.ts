import { chunksOf } from '../../../core/collections.ts';
import { InputError } from '../../../core/errors.ts';
import { dictionaryTone } from '../../../core/evaluation/dictionary.ts';
import { type Answer, LABELS } from '../../../core/judgment/judgment.ts';
import { quoted } from '../../../core/quoted.ts';
import type { Piece, SentenceClassifier } from '../../../workers/stages/finbert/classifier.ts';
import { readPrompts } from '../models/freeze-setup.ts';
import { askAgent } from './agent.ts';
import type { ToneOptions, ToneTools } from './documents.ts';
import { type LabelledText, readLabelled, sampleOf } from './labelled.ts';
import { meanProbabilities, topLabel } from './results.ts';

const ROWS_PER_CALL = 1024;

interface Accuracy {
  n: number;
  accuracy: number;
  macro_f1: number;
  /** Rows by the file's label, then by the method's. */
  confusion: Record<string, Record<string, number>>;
}

/** In place of a label that an agent did not give. It is a wrong answer, and no class. */
const NO_LABEL = '(no label)';

type Method = Accuracy & { model?: string; violations?: number };
export type Accuracies = { rows: number; methods: Record<string, Method> };

/** Each row is judged whole, and every method on the same rows. */
export async function measureAccuracy(
  paths: string[],
  options: ToneOptions,
  tools: ToneTools,
): Promise<Accuracies> {
  const { dictionary, progress } = tools;
  const all = await readLabelled(paths, options);
  const found = options.finbert ? await tools.findModel() : undefined;
  if (found) requireLabels(all, found.labels, "the classifier's");
  if (dictionary || options.agent) requireLabels(all, LABELS, dictionary ? "the dictionary's" : "an agent's");
  const rows = options.sample ? sampleOf(all, options.sample) : all;
  const texts = rows.map(({ text }) => text);
  const truth = rows.map(({ label }) => label.toLowerCase());
  const measure = (said: string[]): Accuracy =>
    accuracyOf(
      truth,
      said.map((label) => label.toLowerCase()),
    );

  const methods: Record<string, Method> = { commonest_label: commonestAccuracy(truth) };
  if (dictionary) methods.dictionary = measure(texts.map((text) => dictionaryTone(dictionary, text).label));
  const classifier = await found?.prepare().finally(() => progress.stop());
  if (options.agent) {
    const asked = { agent: options.agent, prompts: await readPrompts(options) };
    const { model, answers } = await askAgent(asked, rows, options, tools);
    methods[`${options.agent}_agent`] = { model, ...agentAccuracy(truth, answers) };
  }
  if (classifier) {
    const said = (await classifyRows(classifier, texts, tools)).map((pieces) =>
      topLabel(meanProbabilities(pieces)),
    );
    methods.classifier = { model: classifier.spec.name, ...measure(said) };
  }
  return { rows: all.length, methods };
}

/** What a method must beat. */
export function commonestAccuracy(truth: string[]): Accuracy {
  const commonest = topLabel(tallyOf(truth));
  return accuracyOf(
    truth,
    truth.map(() => commonest),
  );
}

export function agentAccuracy(truth: string[], answers: (Answer | null)[]): Method {
  const said = answers.map((answer) =>
    !answer || answer.confidenceSource === 'violation' ? NO_LABEL : answer.label.toLowerCase(),
  );
  return { ...accuracyOf(truth, said), violations: said.filter((label) => label === NO_LABEL).length };
}

/** Macro F1 is over the labels that the file or the method uses, as in scikit-learn. */
export function accuracyOf(truth: string[], said: string[]): Accuracy {
  const labels = [...new Set([...truth, ...said])].sort();
  const tallies = labels.map((label) =>
    tallyOf(
      said.filter((_, at) => truth[at] === label),
      labels,
    ),
  );
  const confusion = Object.fromEntries(labels.map((label, at) => [label, tallies[at] ?? {}]));
  const classes = labels.filter((label) => label !== NO_LABEL || truth.includes(label)).length;
  const uses = tallyOf([...truth, ...said]);
  const hits = (label: string): number => confusion[label]?.[label] ?? 0;
  const sum = (term: (label: string) => number): number =>
    labels.reduce((total, label) => total + term(label), 0);
  return {
    n: truth.length,
    accuracy: sum(hits) / truth.length,
    macro_f1: sum((label) => (2 * hits(label)) / (uses[label] as number)) / classes,
    confusion,
  };
}

function tallyOf(values: string[], atLeast: string[] = []): Record<string, number> {
  const counts = new Map(atLeast.map((label) => [label, 0]));
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return Object.fromEntries(counts);
}

/** Numbers are refused, as data sets and models number the same labels in different orders. */
export function requireLabels(rows: LabelledText[], labels: readonly string[], whose: string): void {
  const known = new Set(labels.map((label) => label.toLowerCase()));
  const stray = rows.find(({ label }) => !known.has(label.toLowerCase()));
  if (!stray) return;
  throw new InputError(
    `${stray.origin}: ${quoted(stray.label)} is not one of ${whose} labels; write one of ${labels.slice(0, 12).join(', ')}.`,
  );
}

/** The pieces of each text. */
export async function classifyRows(
  model: SentenceClassifier,
  texts: string[],
  { progress, lifetime }: Pick<ToneTools, 'progress' | 'lifetime'>,
): Promise<Piece[][]> {
  const classified: Piece[][] = [];
  for (const batch of chunksOf(texts, ROWS_PER_CALL)) {
    classified.push(...(await model.classify(batch, lifetime.signal)));
    if (texts.length > ROWS_PER_CALL)
      progress.update({ label: 'rows', done: classified.length, total: texts.length });
  }
  progress.stop();
  return classified;
}
