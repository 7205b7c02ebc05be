import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const WIDTH = 32;
const INNER_WIDTH = 64;
const LETTERS = [...'abcdefghijklmnopqrstuvwxyz0123456789'];
const WORDS = 'the we to of and in revenue profit loss rose fell expect default quarter company'.split(' ');
export const TINY_VOCABULARY = [
  ...['[PAD]', '[EOS]', '[UNK]', '[CLS]', '[SEP]', '[MASK]', ...'.,%$[]', ...WORDS, ...LETTERS],
  ...LETTERS.map((letter) => `##${letter}`),
];

/** Tensors of seeded random numbers, as `{name: {shape, values}}`. */
function randomTensors(shapes, seed) {
  let state = seed;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32 - 0.5;
  };
  return Object.fromEntries(
    Object.entries(shapes).map(([name, shape]) => {
      const length = shape.reduce((product, size) => product * size);
      const centre = /norm\.weight$/i.test(name) ? 1 : 0;
      const spread = shape.length === 1 ? 0.1 : 1;
      return [name, { shape, values: Float32Array.from({ length }, () => centre + spread * random()) }];
    }),
  );
}

export function writeSafetensors(path, tensors) {
  const header = {};
  let offset = 0;
  for (const [name, { shape, values, dtype = 'F32' }] of Object.entries(tensors)) {
    header[name] = { dtype, shape, data_offsets: [offset, offset + values.byteLength] };
    offset += values.byteLength;
  }
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  const data = Object.values(tensors).map(({ values }) => Buffer.from(values.buffer));
  writeFileSync(path, Buffer.concat([length, json, ...data]));
}

function writeModel(folder, files, tensors) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  writeSafetensors(join(folder, 'model.safetensors'), tensors);
  return folder;
}

/**
 * A two-layer BERT with random weights, laid out as finbert-tone is: a bare config and `vocab.txt`. With `logits`,
 * it gives those for every sentence. `change` may alter the tensors before they are written.
 */
export function writeTinyFinbert(
  folder,
  { labels = ['Neutral', 'Positive', 'Negative'], seed = 1, logits, config, change } = {},
) {
  const linear = (name, from, to) => ({ [`${name}.weight`]: [to, from], [`${name}.bias`]: [to] });
  const norm = (name) => ({ [`${name}.LayerNorm.weight`]: [WIDTH], [`${name}.LayerNorm.bias`]: [WIDTH] });
  const layer = (name) => ({
    ...linear(`${name}.attention.self.query`, WIDTH, WIDTH),
    ...linear(`${name}.attention.self.key`, WIDTH, WIDTH),
    ...linear(`${name}.attention.self.value`, WIDTH, WIDTH),
    ...linear(`${name}.attention.output.dense`, WIDTH, WIDTH),
    ...norm(`${name}.attention.output`),
    ...linear(`${name}.intermediate.dense`, WIDTH, INNER_WIDTH),
    ...linear(`${name}.output.dense`, INNER_WIDTH, WIDTH),
    ...norm(`${name}.output`),
  });
  const shapes = {
    'bert.embeddings.word_embeddings.weight': [TINY_VOCABULARY.length, WIDTH],
    'bert.embeddings.position_embeddings.weight': [512, WIDTH],
    'bert.embeddings.token_type_embeddings.weight': [2, WIDTH],
    ...norm('bert.embeddings'),
    ...layer('bert.encoder.layer.0'),
    ...layer('bert.encoder.layer.1'),
    ...linear('bert.pooler.dense', WIDTH, WIDTH),
    ...linear('classifier', WIDTH, labels.length),
  };
  const tensors = randomTensors(shapes, seed);
  if (logits) {
    tensors['classifier.weight'].values.fill(0);
    tensors['classifier.bias'].values.set(logits);
  }
  change?.(tensors);
  const files = {
    'vocab.txt': `${TINY_VOCABULARY.join('\n')}\n`,
    'config.json': {
      architectures: ['BertForSequenceClassification'],
      id2label: { ...labels },
      vocab_size: TINY_VOCABULARY.length,
      hidden_size: WIDTH,
      intermediate_size: INNER_WIDTH,
      num_hidden_layers: 2,
      num_attention_heads: 2,
      max_position_embeddings: 512,
      ...config,
    },
  };
  return writeModel(folder, files, tensors);
}

const CHAT_TEMPLATE =
  "{% for message in messages %}<|im_start|>{{ message.role + '\\n' + message.content }}<|im_end|>{% endfor %}" +
  '{% if add_generation_prompt %}<|im_start|>assistant:{% endif %}';

/** A two-layer Llama with random weights and a token to each ASCII character, so every label is several tokens. */
export function writeTinyChatModel(folder, { seed = 1, chatTemplate = CHAT_TEMPLATE, config, change } = {}) {
  const characters = ['\n', ...Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index))];
  const controls = ['<|im_start|>', '<|im_end|>'];
  const vocabulary = characters.length + controls.length;
  const layer = (name) => ({
    [`${name}.input_layernorm.weight`]: [WIDTH],
    [`${name}.self_attn.q_proj.weight`]: [WIDTH, WIDTH],
    [`${name}.self_attn.k_proj.weight`]: [WIDTH / 2, WIDTH],
    [`${name}.self_attn.v_proj.weight`]: [WIDTH / 2, WIDTH],
    [`${name}.self_attn.o_proj.weight`]: [WIDTH, WIDTH],
    [`${name}.post_attention_layernorm.weight`]: [WIDTH],
    [`${name}.mlp.gate_proj.weight`]: [INNER_WIDTH, WIDTH],
    [`${name}.mlp.up_proj.weight`]: [INNER_WIDTH, WIDTH],
    [`${name}.mlp.down_proj.weight`]: [WIDTH, INNER_WIDTH],
  });
  const shapes = {
    'model.embed_tokens.weight': [vocabulary, WIDTH],
    ...layer('model.layers.0'),
    ...layer('model.layers.1'),
    'model.norm.weight': [WIDTH],
  };
  const files = {
    'tokenizer_config.json': { chat_template: chatTemplate },
    'tokenizer.json': {
      added_tokens: controls.map((content, at) => ({ id: characters.length + at, content, special: true })),
      normalizer: null,
      pre_tokenizer: null,
      post_processor: null,
      decoder: { type: 'Fuse' },
      model: { type: 'BPE', vocab: Object.fromEntries(characters.map((text, id) => [text, id])), merges: [] },
    },
    'config.json': {
      model_type: 'llama',
      vocab_size: vocabulary,
      hidden_size: WIDTH,
      intermediate_size: INNER_WIDTH,
      num_hidden_layers: 2,
      num_attention_heads: 4,
      num_key_value_heads: 2,
      max_position_embeddings: 8192,
      tie_word_embeddings: true,
      ...config,
    },
  };
  const tensors = randomTensors(shapes, seed);
  change?.(tensors);
  return writeModel(folder, files, tensors);
}
