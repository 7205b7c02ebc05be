import { type Dictionary, type DictionaryTone, dictionaryTone } from '../../../core/evaluation/dictionary.ts';
import { type SentenceTone, toneOf } from '../../../core/judgment/tone.ts';
import type { Piece } from '../../../workers/stages/finbert/classifier.ts';
import type { ToneFlags } from '../../cli/tone.ts';
import type { ClassifiedDocument } from './documents.ts';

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
  sentences?: (Piece & { dictionary?: DictionaryTone })[];
}

export function documentTone(
  { id, text, labels, sentences }: ClassifiedDocument,
  flags: Pick<ToneFlags, 'classifier' | 'embeddings' | 'sentences'>,
  dictionary: Dictionary | undefined,
): DocumentTone {
  const words = (of: string): Pick<DocumentTone, 'dictionary'> =>
    dictionary ? { dictionary: dictionaryTone(dictionary, of) } : {};
  return {
    id,
    ...(flags.classifier === undefined ? toneOf(sentences as SentenceTone[]) : tally(labels, sentences)),
    ...words(text),
    ...(flags.embeddings && { embedding: meanEmbedding(sentences) }),
    ...(flags.sentences && { sentences: sentences.map((each) => ({ ...each, ...words(each.text) })) }),
  };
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

export function describeTone({ id, label, tone, counts, dictionary, sentences = [] }: DocumentTone): string {
  const width = Math.max(...Object.keys(counts).map(({ length }) => length));
  const tallied = Object.entries(counts).map(([name, n]) => `${n} ${name}`);
  const heading = [
    (label ?? 'none').padEnd(width),
    tone !== undefined && signed(tone).padStart(6),
    id,
    `(sentences: ${tallied.join(', ')})`,
    dictionary &&
      `(dictionary: ${dictionary.label} ${signed(dictionary.tone)}; words: ${dictionary.positive} positive, ${dictionary.negative} negative)`,
  ];
  const lines = sentences.map(({ text, probabilities, dictionary: words }) => {
    const likeliest = topLabel(probabilities);
    return [
      `  ${likeliest.padEnd(width)}`,
      probabilities[likeliest]?.toFixed(2),
      words && `words: ${words.label.padEnd(8)} +${words.positive} -${words.negative}`,
      text,
    ];
  });
  return [heading, ...lines].map((cells) => cells.filter(Boolean).join('  ')).join('\n');
}

function signed(tone: number): string {
  return tone.toLocaleString('en-US', { signDisplay: 'exceptZero', minimumFractionDigits: 3 });
}
