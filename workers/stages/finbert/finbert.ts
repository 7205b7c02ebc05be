import { InputError } from '../../../core/errors.ts';
import { LABELS } from '../../../core/judgment/judgment.ts';
import type { EncoderUse } from '../../inference/architecture.ts';
import type { ModelHost } from '../../inference/model-host.ts';
import { type FoundClassifier, findClassifier } from './classifier.ts';

/** A classifier whose labels are positive, neutral and negative. */
export function findFinbert(host: ModelHost, model: string, use?: EncoderUse): Promise<FoundClassifier> {
  return findClassifier(host, model, { ...use, name: (labels) => tonePlaces(model, labels) });
}

/** The two FinBERTs order and spell their labels differently, so only the model's own config can be trusted. */
function tonePlaces(name: string, own: string[]): [label: string, place: number][] {
  const labels = own.map((label) => label.toLowerCase());
  if (labels.length === LABELS.length && LABELS.every((label) => labels.includes(label)))
    return LABELS.map((label) => [label, labels.indexOf(label)]);
  throw new InputError(
    `${name} has the labels ${own.slice(0, 8).join(', ')}; ` +
      'name a model whose config.json has positive, neutral and negative in id2label, or use `tone --classifier`.',
  );
}
