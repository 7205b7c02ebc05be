import { LABELS, type Label, type Tone } from './judgment.ts';

export interface SentenceTone {
  text: string;
  probabilities: Record<Label, number>;
}

export function likeliestLabel({ probabilities }: SentenceTone): Label {
  return LABELS.reduce((best, label) => (probabilities[label] > probabilities[best] ? label : best));
}

/** Each sentence counts once, under its likeliest label. The sign of the tone is the document's label. */
export function toneOf(sentences: SentenceTone[]): Tone {
  const counts = { positive: 0, neutral: 0, negative: 0 };
  for (const sentence of sentences) counts[likeliestLabel(sentence)]++;
  const balance = counts.positive - counts.negative;
  if (balance === 0) return { label: 'neutral', tone: 0, counts };
  return { label: balance > 0 ? 'positive' : 'negative', tone: balance / sentences.length, counts };
}
