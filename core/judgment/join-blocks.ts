import type { Answer } from './judgment.ts';

export interface JudgedBlock {
  tokens: number;
  answer: Answer;
}

/**
 * One answer for a text that was read in blocks. A label that the server left out of one block's alternatives counts
 * as 0 there. Without any probabilities, a block gives its stated confidence to its own label.
 */
export function joinBlocks(blocks: JudgedBlock[]): Answer {
  const answers = blocks.map(({ answer }) => answer);
  const first = answers[0] as Answer;
  if (blocks.length === 1) return first;
  const total = blocks.reduce((sum, { tokens }) => sum + tokens, 0);
  const favour = (answer: Answer, label: string): number =>
    answer.probabilities[label] ?? (answer.label === label ? answer.confidence : 0);
  const meanOf = (label: string): number =>
    blocks.reduce((sum, { tokens, answer }) => sum + tokens * favour(answer, label), 0) / total;
  const isKnown = (label: string): boolean =>
    answers.some(({ probabilities }) => probabilities[label] !== null);
  // A tie goes to the label that was said first.
  const labels = Object.keys(first.probabilities).sort();
  const label = largest([...answers.map((answer) => answer.label), ...labels], meanOf);
  return {
    label,
    confidence: meanOf(label),
    confidenceSource: first.confidenceSource,
    probabilities: Object.fromEntries(labels.map((each) => [each, isKnown(each) ? meanOf(each) : null])),
    rationale: largest(answers, (answer) => favour(answer, label)).rationale,
    replies: answers.flatMap(({ replies }) => replies),
  };
}

function largest<T>(items: T[], sizeOf: (item: T) => number): T {
  return items.reduce((best, item) => (sizeOf(item) > sizeOf(best) ? item : best));
}
