import { z } from 'zod';
import { InputError } from '../../core/errors.ts';

/** Longer prompts are slow on a CPU, and this bound keeps the key-value cache in memory. */
export const MAX_CONTEXT_TOKENS = 8192;
export const USE_A_SERVER = 'run it on a server such as vLLM or llama.cpp, and pass --llm-url';

const size = z.int().positive();
const transformerSizes = {
  vocab_size: size,
  hidden_size: size,
  intermediate_size: size,
  num_hidden_layers: size,
  num_attention_heads: size,
  max_position_embeddings: size,
  quantization_config: z.null().optional(),
};

const encoderConfig = z.object({
  ...transformerSizes,
  model_type: z.enum(['bert', 'roberta']),
  hidden_act: z.literal('gelu').optional(),
  position_embedding_type: z.literal('absolute').optional(),
  type_vocab_size: size.default(2),
  layer_norm_eps: z.number().default(1e-12),
  pad_token_id: z.int().nullish(),
  id2label: z.record(z.string(), z.string()).optional(),
  num_labels: size.max(10_000).default(2),
  problem_type: z.enum(['single_label_classification', 'multi_label_classification']).nullish(),
});

const llama3Scaling = z.object({
  rope_type: z.literal('llama3'),
  factor: z.number(),
  low_freq_factor: z.number(),
  high_freq_factor: z.number(),
  original_max_position_embeddings: size,
});
const rope = z
  .union([llama3Scaling, z.object({ rope_type: z.literal('default') })])
  .and(z.object({ rope_theta: z.number().optional() }));

const decoderConfig = z.object({
  ...transformerSizes,
  model_type: z.enum(['llama', 'qwen2']),
  hidden_act: z.literal('silu').optional(),
  use_sliding_window: z.literal(false).optional(),
  num_key_value_heads: size.nullish(),
  head_dim: size.nullish(),
  rms_norm_eps: z.number().default(1e-6),
  tie_word_embeddings: z.boolean().default(false),
  // transformers 5 writes `rope_parameters`; earlier versions write the other two.
  rope_parameters: rope.nullish(),
  rope_scaling: rope.nullish(),
  rope_theta: z.number().default(10_000),
});

interface Transformer {
  vocabulary: number;
  width: number;
  innerWidth: number;
  layers: number;
  heads: number;
  epsilon: number;
  contextTokens: number;
}

export interface Encoder extends Transformer {
  kind: 'encoder';
  family: 'bert' | 'roberta';
  /** RoBERTa numbers positions from just after its padding id. */
  firstPosition: number;
  tokenTypes: number;
  /** In the order of the logits. An encoder that is run without a head has none. */
  labels: string[];
  /** Each label has a probability of its own, and they need not sum to 1. */
  multiLabel?: true;
  /** The graph also gives each sentence's embedding. */
  embeds?: true;
  /** The graph also gives each token's attention to the others. */
  attends?: true;
}

/** What is wanted of an encoder, beside its labels' probabilities. `headless` is its embeddings alone. */
export type EncoderUse = { [Wanted in 'embeds' | 'attends' | 'headless']?: boolean | undefined };

export interface Decoder extends Transformer {
  kind: 'decoder';
  keyHeads: number;
  headWidth: number;
  tiedHead: boolean;
  ropeTheta: number;
  ropeScaling: z.infer<typeof llama3Scaling> | null;
}

export type Architecture = Encoder | Decoder;
export type Config = Record<string, unknown>;

export function encoderOf(
  name: string,
  config: Config,
  { embeds, attends, headless }: EncoderUse = {},
): Encoder {
  const advice = `name a BERT or RoBERTa ${headless ? 'model' : 'classifier'}`;
  const classes = Array.isArray(config.architectures) ? config.architectures.map(String) : [];
  if (!headless && classes.length > 0 && !classes.some((it) => it.endsWith('ForSequenceClassification'))) {
    throw new InputError(`${name} is a ${classes[0]}, not a sentence classifier; ${advice}.`);
  }
  // finbert-tone's config names its class and no `model_type`.
  const implied = classes[0]?.replace(/(For[A-Z]\w+|Model)$/, '').toLowerCase() ?? 'bert';
  const used = { model_type: implied, ...config, ...(headless && { problem_type: null }) };
  const parsed = parse(encoderConfig, used, name, advice);
  const firstPosition = parsed.model_type === 'roberta' ? (parsed.pad_token_id ?? 1) + 1 : 0;
  // transformers saves no labels where they are its own defaults.
  const labels = Object.values(
    parsed.id2label ?? Array.from({ length: parsed.num_labels }, (_, at) => `LABEL_${at}`),
  );
  if (!headless && (labels.length < 2 || new Set(labels).size < labels.length))
    throw new InputError(
      `${name} needs two or more different labels in its config.json's id2label; ${advice}.`,
    );
  return {
    ...sizesOf(parsed),
    kind: 'encoder',
    family: parsed.model_type,
    epsilon: parsed.layer_norm_eps,
    contextTokens: parsed.max_position_embeddings - firstPosition,
    firstPosition,
    tokenTypes: parsed.type_vocab_size,
    labels: headless ? [] : labels,
    ...(parsed.problem_type === 'multi_label_classification' && { multiLabel: true }),
    ...((embeds || headless) && { embeds: true }),
    ...(attends && { attends }),
  };
}

export function decoderOf(name: string, config: Config): Decoder {
  const advice = `name a Llama or Qwen2 model, or ${USE_A_SERVER}`;
  const parsed = parse(decoderConfig, config, name, advice);
  const rotation = parsed.rope_scaling ?? parsed.rope_parameters;
  return {
    ...sizesOf(parsed),
    kind: 'decoder',
    epsilon: parsed.rms_norm_eps,
    contextTokens: Math.min(parsed.max_position_embeddings, MAX_CONTEXT_TOKENS),
    keyHeads: parsed.num_key_value_heads ?? parsed.num_attention_heads,
    headWidth: parsed.head_dim ?? parsed.hidden_size / parsed.num_attention_heads,
    tiedHead: parsed.tie_word_embeddings,
    ropeTheta: rotation?.rope_theta ?? parsed.rope_theta,
    ropeScaling: rotation?.rope_type === 'llama3' ? rotation : null,
  };
}

function parse<T>(schema: z.ZodType<T>, config: Config, name: string, advice: string): T {
  const result = schema.safeParse(config);
  if (result.success) return result.data;
  const keys = result.error.issues.map((issue) => String(issue.path[0]));
  const key = keys.includes('model_type') ? 'model_type' : String(keys[0]);
  const found = key in config ? `${key} ${JSON.stringify(config[key]).slice(0, 80)}` : `no ${key}`;
  throw new InputError(`${name} cannot run here, as its config.json has ${found}; ${advice}.`);
}

function sizesOf(
  config: z.infer<z.ZodObject<typeof transformerSizes>>,
): Omit<Transformer, 'epsilon' | 'contextTokens'> {
  return {
    vocabulary: config.vocab_size,
    width: config.hidden_size,
    innerWidth: config.intermediate_size,
    layers: config.num_hidden_layers,
    heads: config.num_attention_heads,
  };
}
