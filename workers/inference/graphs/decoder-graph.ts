import type { Decoder } from '../architecture.ts';
import { isInt8 } from '../host-options.ts';
import { type BuiltGraph, keepsCache } from './built-graph.ts';
import type { GraphWriter, Value } from './graph-writer.ts';
import type { Layers } from './layers.ts';

const EXACT_LOGITS = 64;

/**
 * Llama or Qwen2 over a flat list of tokens. The caller gives each token its position and says in `mask` what it
 * may see, so one pass can serve several branches of a prompt.
 *
 * In: `ids`, `positions`, `mask` [tokens, past + tokens], `wanted` (the rows that need logits), and for each layer
 * `past_keys_N` and `past_values_N` [past, key heads, head width].
 * Out: `logits` [wanted, vocabulary], and the new tokens' `keys_N` and `values_N`. Where the device keeps the cache,
 * these begin with the past.
 *
 * With `only`, the graph is that one layer, numbered 0. It takes `hidden` from the layer before it, if there is one,
 * and gives `next_hidden` in place of `logits` unless it is the last.
 */
export async function writeDecoder(
  layers: Layers,
  built: BuiltGraph<Decoder>,
  onLayer: () => void,
  only?: number,
): Promise<void> {
  const { graph } = layers;
  const model = built.architecture;
  const { width, innerWidth, heads, keyHeads, headWidth, vocabulary } = model;
  const ids = graph.input('ids', 'INT64', ['tokens']);
  const positions = graph.reshape(graph.input('positions', 'INT64', ['tokens']), [-1, 1]);
  const wanted = graph.input('wanted', 'INT64', ['wanted']);
  const mask = graph.input('mask', 'FLOAT', ['tokens', 'visible']);
  const attend = attention(graph, model, mask, keepsCache(built));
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

function attention(graph: GraphWriter, model: Decoder, mask: Value, isCacheKept: boolean): Attend {
  const { heads, keyHeads, headWidth } = model;
  const group = heads / keyHeads;
  const scale = headWidth ** -0.5;
  const groupMask = graph.op('Tile', [mask, graph.integers([group, 1])]);
  const transpose = (value: Value, perm: number[]): Value => graph.op('Transpose', [value], { perm });
  const sharesOf = (scores: Value): Value => graph.op('Softmax', [graph.op('Add', [scores, groupMask])]);

  /** The cache as one tensor where the device keeps it, and else as its past and fresh rows. */
  function cacheWith(name: string, rows: Value): Value[] {
    const fresh = graph.reshape(rows, [-1, keyHeads, headWidth]);
    const parts = [graph.input(`past_${name}`, 'FLOAT', ['past', keyHeads, headWidth]), fresh];
    const given = isCacheKept ? graph.op('Concat', parts, { axis: 0 }) : fresh;
    graph.output(name, given);
    return isCacheKept ? [given] : parts;
  }

  /** In plain operators. WebGPU has no FusedMatMul, and would hand each layer's attention to the CPU. */
  function mixWhole(queries: Value, [keys]: Value[], [values]: Value[]): Value {
    const scaled = graph.op('Mul', [queries, graph.number(scale)]);
    const shares = sharesOf(graph.op('MatMul', [scaled, transpose(keys as Value, [1, 2, 0])]));
    return graph.op('MatMul', [shares, transpose(values as Value, [1, 0, 2])]);
  }

  /** The past is read where it lies: in main memory, copying it would cost more than a step. */
  function mixParts(queries: Value, keys: Value[], values: Value[]): Value {
    const scoring = { transBatchB: 1, transB: 1, alpha: { float: scale } };
    const scores = keys.map((part) => graph.op('com.microsoft.FusedMatMul', [queries, part], scoring));
    const counts = keys.map((part) => graph.op('Shape', [part], { end: 1 }));
    const whole = [
      sharesOf(graph.op('Concat', scores, { axis: 2 })),
      graph.op('Concat', counts, { axis: 0 }),
    ];
    const shares = graph.opWithOutputs(2, 'Split', whole, { axis: 2 });
    const sums = values.map((part, index) =>
      graph.op('com.microsoft.FusedMatMul', [shares[index] as Value, part], { transBatchB: 1 }),
    );
    return graph.op('Add', sums);
  }

  const mix = isCacheKept ? mixWhole : mixParts;
  return (layer, queries, keys, values) => {
    // The heads that share a key head become rows of one product: [key heads, group x tokens, head width].
    const split = graph.reshape(queries, [-1, keyHeads, group, headWidth]);
    const grouped = graph.reshape(transpose(split, [1, 2, 0, 3]), [keyHeads, -1, headWidth]);
    const mixed = mix(grouped, cacheWith(`keys_${layer}`, keys), cacheWith(`values_${layer}`, values));
    const byHead = graph.reshape(mixed, [heads, -1, headWidth]);
    return graph.reshape(transpose(byHead, [1, 0, 2]), [-1, heads * headWidth]);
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
