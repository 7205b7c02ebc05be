import type { Decoder } from '../architecture.ts';
import { isInt8 } from '../host-options.ts';
import type { GraphWriter, Value } from './graph-writer.ts';
import type { Layers } from './layers.ts';

const EXACT_LOGITS = 64;

/**
 * Llama or Qwen2 over a flat list of tokens. The caller gives each token its position and says in `mask` what it
 * may see, so one pass can serve several branches of a prompt.
 *
 * In: `ids`, `positions`, `mask` [tokens, past + tokens], `wanted` (the rows that need logits), and for each layer
 * `past_keys_N` and `past_values_N` [past, key heads, head width].
 * Out: `logits` [wanted, vocabulary], and the new tokens' `keys_N` and `values_N`.
 *
 * With `only`, the graph is that one layer, numbered 0. It takes `hidden` from the layer before it, if there is one,
 * and gives `next_hidden` in place of `logits` unless it is the last.
 */
export async function writeDecoder(
  layers: Layers,
  model: Decoder,
  onLayer: () => void,
  only?: number,
): Promise<void> {
  const { graph } = layers;
  const { width, innerWidth, heads, keyHeads, headWidth, vocabulary } = model;
  const ids = graph.input('ids', 'INT64', ['tokens']);
  const positions = graph.reshape(graph.input('positions', 'INT64', ['tokens']), [-1, 1]);
  const wanted = graph.input('wanted', 'INT64', ['wanted']);
  const attend = attention(graph, model, graph.input('mask', 'FLOAT', ['tokens', 'visible']));
  const { cos, sin, shape } = rotaryTables(model);
  const angles = [await graph.weight(cos, shape), await graph.weight(sin, shape)];

  const rotate = (rows: Value): Value =>
    graph.op('com.microsoft.RotaryEmbedding', [graph.reshape(rows, [0, 1, -1]), positions, ...angles]);

  async function norm(name: string, input: Value): Promise<Value> {
    const scale = await layers.tensor(`${name}.weight`, [width]);
    return graph.op('SimplifiedLayerNormalization', [input, scale], { epsilon: { float: model.epsilon } });
  }

  async function feedForward(name: string, input: Value): Promise<Value> {
    const gate = await layers.linear(`${name}.gate_proj`, input, width, innerWidth);
    const up = await layers.linear(`${name}.up_proj`, input, width, innerWidth);
    const silu = graph.op('com.microsoft.QuickGelu', [gate], { alpha: { float: 1 } });
    return layers.linear(`${name}.down_proj`, graph.op('Mul', [silu, up]), innerWidth, width);
  }

  const [first, end] = only === undefined ? [0, model.layers] : [only, only + 1];
  const embeddings = first === 0 && (await layers.table('model.embed_tokens.weight', [vocabulary, width]));
  let hidden = embeddings ? embeddings(ids) : graph.input('hidden', 'FLOAT', ['tokens', width]);
  for (let layer = first; layer < end; layer++) {
    const name = `model.layers.${layer}`;
    const normed = await norm(`${name}.input_layernorm`, hidden);
    const project = (part: string, count: number): Promise<Value> =>
      layers.linear(`${name}.self_attn.${part}_proj`, normed, width, count * headWidth);
    const queries = rotate(await project('q', heads));
    const mixed = attend(
      layer - first,
      queries,
      rotate(await project('k', keyHeads)),
      await project('v', keyHeads),
    );
    const output = await layers.linear(`${name}.self_attn.o_proj`, mixed, heads * headWidth, width);
    hidden = graph.op('Add', [hidden, output]);
    // Later tokens need only keys and values, so the rest is computed for the wanted rows alone.
    if (layer === model.layers - 1) hidden = graph.op('Gather', [hidden, wanted]);
    const fed = await feedForward(`${name}.mlp`, await norm(`${name}.post_attention_layernorm`, hidden));
    hidden = graph.op('Add', [hidden, fed]);
    onLayer();
  }
  if (end < model.layers) return graph.output('next_hidden', hidden);
  const isTied = model.tiedHead && !layers.weights.has('lm_head.weight');
  const last = await norm('model.norm', hidden);
  let logits = await layers.linear(isTied ? 'model.embed_tokens' : 'lm_head', last, width, vocabulary);
  if (isInt8(layers.precision)) {
    const head = (isTied && embeddings) || (await layers.table('lm_head.weight', [vocabulary, width]));
    logits = withExactLeaders(graph, logits, last, head, Math.min(EXACT_LOGITS, vocabulary));
  }
  graph.output('logits', logits);
}

/** The likeliest tokens' logits again, in fp32: a rounding error here would go straight into a probability. */
function withExactLeaders(
  graph: GraphWriter,
  logits: Value,
  last: Value,
  head: (rows: Value) => Value,
  count: number,
): Value {
  const leaders = graph.opWithOutputs(2, 'TopK', [logits, graph.integers([count])], {})[1] as Value;
  const exact = graph.op('MatMul', [head(leaders), graph.reshape(last, [0, -1, 1])]);
  return graph.op('ScatterElements', [logits, leaders, graph.reshape(exact, [0, -1])], { axis: 1 });
}

type Attend = (layer: number, queries: Value, keys: Value, values: Value) => Value;

/** The cache is read where it lies and never joined to the new rows: copying it would cost more than a step. */
function attention(graph: GraphWriter, { heads, keyHeads, headWidth }: Decoder, mask: Value): Attend {
  const group = heads / keyHeads;
  const groupMask = graph.op('Tile', [mask, graph.integers([group, 1])]);
  const freshCount = graph.op('Shape', [mask], { end: 1 });
  const pastCount = graph.op('Sub', [graph.op('Shape', [mask], { start: 1 }), freshCount]);
  const counts = graph.op('Concat', [pastCount, freshCount], { axis: 0 });
  const scoring = { transBatchB: 1, transB: 1, alpha: { float: headWidth ** -0.5 } };

  function pastAndFresh(name: string, rows: Value): Value[] {
    const fresh = graph.reshape(rows, [-1, keyHeads, headWidth]);
    graph.output(name, fresh);
    return [graph.input(`past_${name}`, 'FLOAT', ['past', keyHeads, headWidth]), fresh];
  }

  return (layer, queries, keys, values) => {
    // The heads that share a key head become rows of one product: [key heads, group x tokens, head width].
    const split = graph.reshape(queries, [-1, keyHeads, group, headWidth]);
    const grouped = graph.reshape(graph.op('Transpose', [split], { perm: [1, 2, 0, 3] }), [
      keyHeads,
      -1,
      headWidth,
    ]);
    const scores = pastAndFresh(`keys_${layer}`, keys).map((part) =>
      graph.op('com.microsoft.FusedMatMul', [grouped, part], scoring),
    );
    const masked = graph.op('Add', [graph.op('Concat', scores, { axis: 2 }), groupMask]);
    const shares = graph.opWithOutputs(2, 'Split', [graph.op('Softmax', [masked]), counts], { axis: 2 });
    const sums = pastAndFresh(`values_${layer}`, values).map((part, index) =>
      graph.op('com.microsoft.FusedMatMul', [shares[index] as Value, part], { transBatchB: 1 }),
    );
    const byHead = graph.reshape(graph.op('Add', sums), [heads, -1, headWidth]);
    return graph.reshape(graph.op('Transpose', [byHead], { perm: [1, 0, 2] }), [-1, heads * headWidth]);
  };
}

/** Cosine and sine for each position and pair of channels, rounded to 32 bits where PyTorch rounds. */
function rotaryTables(model: Decoder): { cos: Float32Array; sin: Float32Array; shape: number[] } {
  const pairs = model.headWidth / 2;
  const frequencies = Float32Array.from({ length: pairs }, (_, pair) =>
    scaled(1 / Math.fround(model.ropeTheta ** (pair / pairs)), model.ropeScaling),
  );
  const angles = Float32Array.from(
    { length: model.contextTokens * pairs },
    (_, index) => Math.floor(index / pairs) * (frequencies[index % pairs] as number),
  );
  return { cos: angles.map(Math.cos), sin: angles.map(Math.sin), shape: [model.contextTokens, pairs] };
}

/** Llama 3 slows its long waves by `factor`, keeps its short ones, and blends those between. */
function scaled(frequency: number, scaling: Decoder['ropeScaling']): number {
  if (!scaling) return frequency;
  const turns = (scaling.original_max_position_embeddings * frequency) / (2 * Math.PI);
  const blend = (turns - scaling.low_freq_factor) / (scaling.high_freq_factor - scaling.low_freq_factor);
  const kept = Math.min(1, Math.max(0, blend));
  return frequency * (kept + (1 - kept) / scaling.factor);
}
