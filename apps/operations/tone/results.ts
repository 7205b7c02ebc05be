import { proseSentences } from '../../../core/disclosure/sentences.ts';
import { type Dictionary, type DictionaryTone, dictionaryTone } from '../../../core/evaluation/dictionary.ts';
import { type SentenceTone, toneOf } from '../../../core/judgment/tone.ts';
import { average } from '../../../core/vectors.ts';
import type { Piece } from '../../../workers/stages/finbert/classifier.ts';
import type { ClassifiedDocument, ToneOptions } from './documents.ts';

export interface ExplainedWord {
  word: string;
  /** How far the log-odds of the sentence's label fall when the word is left out. */
  weight?: number;
  /** The share of this word's attention that goes to each word of the sentence. */
  attention?: number[] | undefined;
}

export type SentenceResult = Piece & { dictionary?: DictionaryTone; words?: ExplainedWord[] };

/** A line of `tone --no-finbert --json`. */
export interface WordCount {
  id: string;
  dictionary: DictionaryTone;
  sentences?: { text: string; dictionary: DictionaryTone }[];
}

/** A line of `tone --json`. */
export interface DocumentTone {
  id: string;
  /** Null when a classifier has no sentence to go by. */
  label: string | null;
  /** Another classifier's labels have no direction, and so no tone. */
  tone?: number;
  counts: Record<string, number>;
  dictionary?: DictionaryTone;
  embedding?: number[] | null;
  sentences?: SentenceResult[];
}

export function documentTone(
  { id, text, labels, sentences }: ClassifiedDocument,
  options: Pick<ToneOptions, 'classifier' | 'embeddings' | 'sentences'>,
  dictionary: Dictionary | undefined,
): DocumentTone {
  const words = (of: string): Pick<DocumentTone, 'dictionary'> =>
    dictionary ? { dictionary: dictionaryTone(dictionary, of) } : {};
  return {
    id,
    ...(options.classifier === undefined ? toneOf(sentences as SentenceTone[]) : tally(labels, sentences)),
    ...words(text),
    ...(options.embeddings && { embedding: meanEmbedding(sentences) }),
    ...(options.sentences && { sentences: sentences.map((each) => ({ ...each, ...words(each.text) })) }),
  };
}

export function wordCount(
  { id, text }: { id: string; text: string },
  options: Pick<ToneOptions, 'sentences'>,
  dictionary: Dictionary,
): WordCount {
  const sentences =
    options.sentences &&
    proseSentences(text).map((each) => ({ text: each, dictionary: dictionaryTone(dictionary, each) }));
  return { id, dictionary: dictionaryTone(dictionary, text), ...(sentences && { sentences }) };
}

/** Of a text that was too long for the model, and so came in pieces. */
export function meanProbabilities(pieces: Pick<Piece, 'probabilities'>[]): Piece['probabilities'] {
  const meanOf = (label: string): number =>
    average(pieces.map(({ probabilities }) => probabilities[label] ?? 0));
  return Object.fromEntries(
    Object.keys(pieces[0]?.probabilities ?? {}).map((label) => [label, meanOf(label)]),
  );
}

/** The label with the highest number. A tie goes to the first. */
export function topLabel(numbers: Record<string, number>): string {
  return Object.entries(numbers).reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
}

export function meanEmbedding(sentences: Piece[]): number[] | null {
  const sum = (at: number): number =>
    sentences.reduce((total, each) => total + (each.embedding?.[at] ?? 0), 0);
  return sentences[0]?.embedding?.map((_, at) => sum(at) / sentences.length) ?? null;
}

function tally(labels: readonly string[], sentences: Piece[]): Pick<DocumentTone, 'label' | 'counts'> {
  const given = sentences.map(({ probabilities }) => topLabel(probabilities));
  const counts = Object.fromEntries(
    labels.map((label) => [label, given.filter((each) => each === label).length]),
  );
  return { label: sentences.length > 0 ? topLabel(counts) : null, counts };
}
