import type { Encoder } from '../architecture.ts';
import { HEADS, prefixIn } from '../checkpoints/encoder-tensors.ts';
import type { Value } from './graph-writer.ts';
import type { Layers } from './layers.ts';

/** Swaps the tokens and the heads of [sentences, tokens, heads, head width]. */
const BY_HEAD = [0, 2, 1, 3];
const ALWAYS_EXACT = true;

/**
 * BERT or RoBERTa with a classifier: `ids` [sentences, tokens] to `logits` [sentences, labels].
 * The sentences of a batch are of one length, so there is no padding and no mask.
 */
export async function writeEncoder(layers: Layers, model: Encoder, onLayer: () => void): Promise<void> {
  const { graph } = layers;
  const { width, innerWidth, heads, family } = model;
  const ids = graph.input('ids', 'INT64', ['sentences', 'tokens']);
  const sentenceCount = graph.op('Shape', [ids], { end: 1 });
  const sentenceShape = graph.op('Concat', [sentenceCount, graph.integers([-1, width])], { axis: 0 });
  const bySentence = (rows: Value): Value => graph.op('Reshape', [rows, sentenceShape]);
  const firstTokens = (rows: Value): Value =>
    graph.op('Gather', [bySentence(rows), graph.integers([0], [])], { axis: 1 });

  const attentions: Value[] = [];

  async function norm(name: string, input: Value): Promise<Value> {
    const scale = await layers.tensor(`${name}.LayerNorm.weight`, [width]);
    const shift = await layers.tensor(`${name}.LayerNorm.bias`, [width]);
    return graph.op('LayerNormalization', [input, scale, shift], { epsilon: { float: model.epsilon } });
  }

  async function embed(name: string): Promise<Value> {
    const table = (kind: string, rows: number): Promise<Value> =>
      layers.tensor(`${name}.${kind}_embeddings.weight`, [rows, width]);
    const first = graph.integers([model.firstPosition]);
    const end = graph.op('Add', [first, graph.op('Shape', [ids], { start: 1 })]);
    const words = graph.op('Gather', [await table('word', model.vocabulary), ids]);
    const type = graph.op('Gather', [await table('token_type', model.tokenTypes), graph.integers([0])]);
    const places = graph.op('Slice', [
      await table('position', model.firstPosition + model.contextTokens),
      first,
      end,
    ]);
    return norm(name, graph.reshape(graph.op('Add', [graph.op('Add', [words, type]), places]), [-1, width]));
  }

  /** Spelt out, because the runtime's MultiHeadAttention gave wrong results on WebGPU for longer sentences. */
  async function attend(name: string, asking: Value, all: Value): Promise<Value> {
    const project = async (part: string, rows: Value, perm: number[]): Promise<Value> => {
      const projected = bySentence(await layers.linear(`${name}.self.${part}`, rows, width, width));
      return graph.op('Transpose', [graph.reshape(projected, [0, 0, heads, width / heads])], { perm });
    };
    const products = graph.op('MatMul', [
      await project('query', asking, BY_HEAD),
      await project('key', all, [0, 2, 3, 1]),
    ]);
    const scores = graph.op('Mul', [products, graph.number((width / heads) ** -0.5)]);
    const shares = graph.op('Softmax', [scores]);
    attentions.push(shares);
    const sums = graph.op('MatMul', [shares, await project('value', all, BY_HEAD)]);
    const mixed = graph.op('Transpose', [sums], { perm: BY_HEAD });
    const output = await layers.linear(
      `${name}.output.dense`,
      graph.reshape(mixed, [-1, width]),
      width,
      width,
    );
    return norm(`${name}.output`, graph.op('Add', [output, asking]));
  }

  async function feedForward(name: string, input: Value): Promise<Value> {
    const inner = graph.op('Gelu', [
      await layers.linear(`${name}.intermediate.dense`, input, width, innerWidth),
    ]);
    const output = await layers.linear(`${name}.output.dense`, inner, innerWidth, width);
    return norm(`${name}.output`, graph.op('Add', [output, input]));
  }

  const prefix = prefixIn(layers.weights, model);
  let hidden = await embed(`${prefix}embeddings`);
  for (let layer = 0; layer < model.layers; layer++) {
    const name = `${prefix}encoder.layer.${layer}`;
    // The classifier reads only the first token, so the last layer computes no other, unless it is to be shown.
    const asking = layer === model.layers - 1 && !model.attends ? firstTokens(hidden) : hidden;
    hidden = await feedForward(name, await attend(`${name}.attention`, asking, hidden));
    onLayer();
  }
  if (model.attends) {
    hidden = firstTokens(hidden);
    const means = attentions.map((shares) => graph.op('ReduceMean', [shares, graph.integers([1])]));
    graph.output('attention', graph.op('Div', [graph.op('Sum', means), graph.number(model.layers)]));
  }
  if (model.embeds) graph.output('embeddings', hidden);
  if (model.labels.length === 0) return;
  const { pooler, classifier } = HEADS[family];
  const pooled = graph.op('Tanh', [await layers.linear(pooler, hidden, width, width, ALWAYS_EXACT)]);
  graph.output('logits', await layers.linear(classifier, pooled, width, model.labels.length, ALWAYS_EXACT));
}
