import { mkdir, readdir } from 'node:fs/promises';
import { groupBy } from '../../../core/collections.ts';
import { InputError } from '../../../core/errors.ts';
import { hashOf } from '../../../core/hash.ts';
import { quoted } from '../../../core/quoted.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import { saveClassifier } from '../../../workers/inference/checkpoints/save-classifier.ts';
import { type Example, headProbabilities, trainHead } from '../../../workers/inference/head/head.ts';
import { findClassifier } from '../../../workers/stages/finbert/classifier.ts';
import { causeOf } from '../../../workers/tables/file-content.ts';
import { DEFAULT_HELD_OUT } from '../../runtime/settings/tone.ts';
import { type Accuracies, accuracyOf, classifyRows, commonestAccuracy } from './accuracy.ts';
import type { ToneOptions, ToneTools } from './documents.ts';
import { type LabelledText, readLabelled } from './labelled.ts';
import { meanProbabilities, topLabel } from './results.ts';

/** Of the rows that are not held out, the share that chooses the penalty. */
const CHECKING_SHARE = 0.2;
/** Enough to leave each label a sentence on every side of both splits. */
const LEAST_PER_LABEL = 5;

/** The methods are measured on the rows that were held out. */
export type Adapted = Accuracies & { trained_on: number; labels: string[]; folder: string };

/** Trains a head over a frozen encoder, and saves both as one classifier. */
export async function adapt(
  paths: string[],
  folder: string,
  options: ToneOptions,
  tools: Pick<ToneTools, 'host' | 'progress' | 'lifetime'>,
): Promise<Adapted> {
  const rows = spelledAlike(await readLabelled(paths, options));
  const labels = learnableLabels(rows);
  const [heldOut, training] = split(rows, options.heldOut ?? DEFAULT_HELD_OUT);
  const [checking, first] = split(training, CHECKING_SHARE);
  const encoder = await findClassifier(tools.host, options.encoder ?? options.finbertModel, {
    headless: true,
  });
  await makeEmptyFolder(folder);

  const model = await encoder.prepare().finally(() => tools.progress.stop());
  const classified = await classifyRows(
    model,
    rows.map(({ text }) => text),
    tools,
  );
  const pieces = new Map(rows.map((row, at) => [row, classified[at] ?? []]));
  const examplesOf = (row: LabelledText): Example[] =>
    (pieces.get(row) ?? []).map(({ embedding = [] }) => ({ embedding, label: row.label }));
  const head = trainHead(labels, first.flatMap(examplesOf), checking.flatMap(examplesOf));
  await saveClassifier(encoder, head, folder).catch((error) => {
    if (!error.syscall) throw error;
    throw new InputError(`${folder} cannot be written (${causeOf(error)}); empty it, and try again.`);
  });
  tools.progress.say(
    `Saved in ${folder}: trained on ${counted(training.length, 'row')}, and measured on the ${count(heldOut.length)} held out.`,
  );

  const truth = heldOut.map(({ label }) => label);
  const said = heldOut.map((row) =>
    topLabel(
      meanProbabilities(
        examplesOf(row).map(({ embedding }) => ({ probabilities: headProbabilities(head, embedding) })),
      ),
    ),
  );
  const classifier = { model: folder, ...accuracyOf(truth, said) };
  const methods = { commonest_label: commonestAccuracy(truth), classifier };
  return { rows: rows.length, trained_on: training.length, labels, folder, methods };
}

/**
 * Draws a share of each label's sentences, by a hash of their words, and gives them and the rest. The order of the
 * file does not matter, and the copies of a sentence stay together, or a model would be measured on what it had seen.
 */
export function split(rows: LabelledText[], share: number): [drawn: LabelledText[], rest: LabelledText[]] {
  const drawn = new Set(
    [...sentencesByLabel(rows).values()].flatMap((own) => own.slice(0, Math.ceil(own.length * share)).flat()),
  );
  return [[...drawn], rows.filter((row) => !drawn.has(row))];
}

/** A sentence is the list of its copies. Where their labels differ, it goes under the first in the alphabet. */
function sentencesByLabel(rows: LabelledText[]): Map<string, LabelledText[][]> {
  const copies = groupBy(rows, ({ text }) => hashOf(text.toLowerCase().replace(/\s+/g, '')));
  const shuffled = [...copies].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, own]) => own);
  return groupBy(shuffled, (own) => own.map(({ label }) => label).sort()[0] as string);
}

/** Labels that differ only in letter case are one, as its first row spells it. */
function spelledAlike(rows: LabelledText[]): LabelledText[] {
  const spellings = new Map(rows.toReversed().map(({ label }) => [label.toLowerCase(), label]));
  return rows.map((row) => ({ ...row, label: spellings.get(row.label.toLowerCase()) as string }));
}

function learnableLabels(rows: LabelledText[]): string[] {
  const sentences = sentencesByLabel(rows);
  const rare = rows.find(({ label }) => (sentences.get(label)?.length ?? 0) < LEAST_PER_LABEL);
  if (rare) {
    throw new InputError(
      `${rare.origin}: the label ${quoted(rare.label)} has fewer than ${LEAST_PER_LABEL} different sentences; ` +
        'correct it, or label more.',
    );
  }
  if (sentences.size < 2) throw new InputError('--adapt needs rows of two or more labels; label more.');
  return [...sentences.keys()].sort();
}

async function makeEmptyFolder(folder: string): Promise<void> {
  const files = await mkdir(folder, { recursive: true })
    .then(() => readdir(folder))
    .catch((error) => {
      throw new InputError(`--adapt cannot make the folder ${folder} (${causeOf(error)}); name another.`);
    });
  if (files.length > 0) throw new InputError(`${folder} is not empty; give --adapt a new folder.`);
}
