import type { Encoder } from '../architecture.ts';
import type { Weights } from './weights.ts';

/** A classifier's head is two products, with a tanh between them. */
export const HEADS = {
  bert: { pooler: 'bert.pooler.dense', classifier: 'classifier' },
  roberta: { pooler: 'classifier.dense', classifier: 'classifier.out_proj' },
};

/** What the names of the encoder's own tensors begin with: nothing, if it was saved without any head. */
export function prefixIn(weights: Weights, { family }: Encoder): string {
  return weights.has('embeddings.word_embeddings.weight') ? '' : `${family}.`;
}

/** Every tensor below the head, without that prefix, and its shape. */
export function encoderShapes(model: Encoder): [name: string, shape: number[]][] {
  const { width, innerWidth } = model;
  const withBias = (name: string, ...shape: number[]): [string, number[]][] => [
    [`${name}.weight`, shape],
    [`${name}.bias`, shape.slice(0, 1)],
  ];
  const layer = (name: string): [string, number[]][] => [
    ...['self.query', 'self.key', 'self.value', 'output.dense'].flatMap((part) =>
      withBias(`${name}.attention.${part}`, width, width),
    ),
    ...withBias(`${name}.attention.output.LayerNorm`, width),
    ...withBias(`${name}.intermediate.dense`, innerWidth, width),
    ...withBias(`${name}.output.dense`, width, innerWidth),
    ...withBias(`${name}.output.LayerNorm`, width),
  ];
  return [
    ['embeddings.word_embeddings.weight', [model.vocabulary, width]],
    ['embeddings.token_type_embeddings.weight', [model.tokenTypes, width]],
    ['embeddings.position_embeddings.weight', [model.firstPosition + model.contextTokens, width]],
    ...withBias('embeddings.LayerNorm', width),
    ...Array.from({ length: model.layers }, (_, at) => layer(`encoder.layer.${at}`)).flat(),
  ];
}
