import { count, counted, figure, signedFigure } from '../../../core/report/numbers.ts';
import type { Accuracies } from '../../operations/tone/accuracy.ts';
import { type DocumentTone, topLabel } from '../../operations/tone/results.ts';
import type { ToneResult } from '../../operations/tone/tone.ts';

export function readableTone(result: ToneResult): string {
  if ('methods' in result) return describeAccuracy(result);
  if ('counts' in result) return describeTone(result);
  const { a, b, cosine, a_text, b_text } = result;
  const named = (id: string, text?: string): string => (text === undefined ? id : `${id}: ${text}`);
  return `${cosine.toFixed(3).padStart(6)}  ${named(a, a_text)}  |  ${named(b, b_text)}`;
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
      `(dictionary: ${dictionary.label} ${signedFigure(dictionary.tone)}; words: ${dictionary.positive} positive, ${dictionary.negative} negative)`,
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

function describeAccuracy({ methods }: Accuracies): string {
  const lines = Object.entries(methods).map(([name, { model, n, accuracy, macro_f1, violations }]) => {
    const broken = violations ? `; ${counted(violations, 'row')} wrong for having no label` : '';
    const method = name.replace(/_(?=[^_]*$)/, ' ') + (model ? ` (${model})` : '') + broken;
    return `${figure(accuracy).padStart(8)}  ${figure(macro_f1).padStart(8)}  ${count(n).padStart(7)}  ${method}`;
  });
  return ['accuracy  macro F1     rows  method', ...lines].join('\n');
}
