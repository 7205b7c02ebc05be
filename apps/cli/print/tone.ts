import type { DictionaryTone } from '../../../core/evaluation/dictionary.ts';
import { count, counted, figure, signedDecimal, signedFigure } from '../../../core/report/numbers.ts';
import type { Accuracies } from '../../operations/tone/accuracy.ts';
import {
  type DocumentTone,
  type ExplainedWord,
  topLabel,
  type WordCount,
} from '../../operations/tone/results.ts';
import type { Matrix, Pair } from '../../operations/tone/similarity.ts';
import type { ToneResult } from '../../operations/tone/tone.ts';

const WORDS_SHOWN = 5;
/** In log-odds. Less is within the error of int8. */
const LEAST_WEIGHT_SHOWN = 0.2;

export function readableTone(result: Exclude<ToneResult, Pair>): string {
  if ('methods' in result) return describeAccuracy(result);
  if ('matrix' in result) return describeMatrix(result);
  return 'counts' in result ? describeTone(result) : describeWordCount(result);
}

function describeTone({ id, label, tone, counts, dictionary, sentences = [] }: DocumentTone): string {
  const width = Math.max(...Object.keys(counts).map(({ length }) => length));
  const tallied = Object.entries(counts).map(([name, n]) => `${n} ${name}`);
  const heading = [
    (label ?? 'none').padEnd(width),
    tone !== undefined && signedFigure(tone).padStart(6),
    id,
    `(sentences: ${tallied.join(', ')})`,
    dictionary &&
      `(dictionary: ${dictionary.label} ${signedFigure(dictionary.tone)}; ${wordTally(dictionary)})`,
  ];
  const lines = sentences.flatMap(({ text, probabilities, dictionary: found, words = [] }) => {
    const likeliest = topLabel(probabilities);
    const cells = [
      `  ${likeliest.padEnd(width)}`,
      probabilities[likeliest]?.toFixed(2),
      found && wordCell(found),
      text,
    ];
    return [cells, ...describeWords(words).map((line) => [' '.repeat(width + 8), line])];
  });
  return [heading, ...lines].map((cells) => cells.filter(Boolean).join('  ')).join('\n');
}

function describeWordCount({ id, dictionary, sentences = [] }: WordCount): string {
  const { label, tone } = dictionary;
  return [
    `${label.padEnd(8)}  ${signedFigure(tone).padStart(6)}  ${id}  (${wordTally(dictionary)})`,
    ...sentences.map((each) => `  ${wordCell(each.dictionary)}  ${each.text}`),
  ].join('\n');
}

function wordTally({ positive, negative }: DictionaryTone): string {
  return `words: ${positive} positive, ${negative} negative`;
}

function wordCell({ label, positive, negative }: DictionaryTone): string {
  return `words: ${label.padEnd(8)} +${positive} -${negative}`;
}

function describeWords(words: ExplainedWord[]): string[] {
  const largest = (sizes: number[], least: number, write: (size: number) => string): string =>
    words
      .map(({ word }, at) => ({ word, size: sizes[at] as number }))
      .filter(({ size }) => size >= least)
      .sort((a, b) => b.size - a.size)
      .slice(0, WORDS_SHOWN)
      .map(({ word, size }) => `${word} ${write(size)}`)
      .join(', ');
  const weights = words.flatMap(({ weight }) => weight ?? []);
  const restsOn = largest(weights, LEAST_WEIGHT_SHOWN, (weight) => signedDecimal(weight, 1));
  const attentions = words.flatMap(({ word, attention }, own) => {
    if (!attention) return [];
    const others = largest(attention.with(own, -1), 0, (share) => `${(100 * share).toFixed(1)}%`);
    return `${word} attends to: ${others || 'no other word'}`;
  });
  return [...(weights.length > 0 ? [`rests on: ${restsOn || 'no one word'}`] : []), ...attentions];
}

/** Names are long, so the columns are numbered, and each row ends in its name. */
function describeMatrix({ matrix }: Matrix): string {
  const line = (first: unknown, cells: unknown[]): string =>
    String(first).padStart(String(matrix.length).length) +
    cells.map((cell) => String(cell).padStart(7)).join('');
  const rows = matrix.map(({ id, text, cosines }, at) => {
    const name = text === undefined ? id : `${id}: ${text}`;
    return `${line(at + 1, cosines.map(figure))}  ${name}`;
  });
  const numbers = matrix.map((_, at) => at + 1);
  return [line('', numbers), ...rows].join('\n');
}

function describeAccuracy({ methods }: Accuracies): string {
  const lines = Object.entries(methods).map(([name, { model, n, accuracy, macro_f1, violations }]) => {
    const broken = violations ? `; ${counted(violations, 'row')} wrong for having no label` : '';
    const method = name.replace(/_(?=[^_]*$)/, ' ') + (model ? ` (${model})` : '') + broken;
    return `${figure(accuracy).padStart(8)}  ${figure(macro_f1).padStart(8)}  ${count(n).padStart(7)}  ${method}`;
  });
  return ['accuracy  macro F1     rows  method', ...lines].join('\n');
}
