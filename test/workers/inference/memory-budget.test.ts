import { expect, test } from 'vitest';
import { InputError, OutageError } from '../../../core/errors.ts';
import { decoderOf } from '../../../workers/inference/architecture.ts';
import { MemoryBudget } from '../../../workers/inference/memory-budget.ts';

/** The sizes of Qwen2.5-1.5B. */
const architecture = decoderOf('default', {
  model_type: 'qwen2',
  vocab_size: 151_936,
  hidden_size: 1536,
  intermediate_size: 8960,
  num_hidden_layers: 28,
  num_attention_heads: 12,
  num_key_value_heads: 2,
  max_position_embeddings: 32_768,
});
const model = (precision, more = {}) => ({
  name: 'default',
  architecture,
  precision,
  device: 'cpu',
  ...more,
});
const laptop = (freeGigabytes) => new MemoryBudget(() => ({ total: 8e9, free: freeGigabytes * 1e9 }));

test('an 8 GB laptop takes the default model in int8, and refuses it in fp32', () => {
  expect(() => laptop(4).claim(model('int8-fine'))).not.toThrow();
  const inFp32 = () => laptop(7.5).claim(model('fp32', { textTokens: Number.POSITIVE_INFINITY }));
  expect(inFp32).toThrow(/in fp32, beside .* for the rest of Tribunal.*--precision int8.*--llm-url/);
});

test('what other programs hold is an outage, and what the machine lacks is not', () => {
  expect(() => laptop(3).claim(model('int8'))).toThrow(OutageError);
  expect(() => laptop(3).claim(model('int8'))).toThrow(/only 3 GB is free; close other programs/);
  const larger = { architecture: { ...architecture, layers: 280 } };
  expect(() => laptop(3).claim(model('int8', larger))).toThrow(InputError);
});

test("a pool's models count together, and each only once", () => {
  const budget = laptop(5);
  budget.claim(model('int8'));
  budget.claim(model('int8-fine'));
  expect(() => budget.claim(model('int8', { name: 'second' }))).toThrow(/^second needs/);
});

test('longer texts need more', () => {
  const wide = { architecture: { ...architecture, keyHeads: 12 } };
  expect(() => laptop(4.5).claim(model('int8', wide))).not.toThrow();
  expect(() => laptop(4.5).claim(model('int8', { ...wide, textTokens: 8000 }))).toThrow(/is free/);
});
