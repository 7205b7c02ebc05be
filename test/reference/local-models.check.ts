import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parsePrompt } from '../../core/judgment/prompt.ts';
import { likeliestLabel } from '../../core/judgment/tone.ts';
import { PAPER_AGENTS } from '../../core/panel/panel.ts';
import { Tokenizer } from '../../workers/inference/runners/tokenizer.ts';
import { findEmbeddedAgent } from '../../workers/stages/agent/embedded-agent.ts';
import { jsonLines, scratchFolder, tribunal } from '../support/cli.ts';
import {
  largestGap,
  NEVER,
  preparedFinbert,
  REAL_MODELS,
  SMALL_CHAT_MODEL,
  scoreText,
  testHost,
} from '../support/model-host.ts';
import { transformers } from './transformers.ts';

const { REFERENCE_DATA, REFERENCE_SCRATCH } = process.env;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const PHRASES = readFileSync(join(REFERENCE_DATA, 'phrasebank', 'Sentences_50Agree.txt'), 'latin1')
  .trim()
  .split(/\r?\n/)
  .map((line) => line.replace(/@\w+$/, ''));
const everyNth = (step) => PHRASES.filter((_, at) => at % step === 0);
const AWKWARD = [
  'A 2½% coupon on 3 ¾ years, 40 m² and  ² or ①, up  12%.',
  'Nestlé’s “naïve” café—€5 – £4… ™ ® § •\u00a0x\u200by\ufeffz',
  '売上高は増加した。 İstanbul ΟΔΟΣ 📈 \u{20000}\u{20001}',
  "IT'S  they'RE\t\ttabs\n\n\nlines \n x\r\n",
  'constructor __proto__ toString',
];

const standIn = (format) => join(REFERENCE_SCRATCH, 'standin', format);

function questionsAbout(text, profile = 'default') {
  return PAPER_AGENTS.map((agent) => ({
    ...parsePrompt(readFileSync(here(`../../prompts/${profile}/${agent}.txt`), 'utf8'), agent),
    text,
  }));
}

const messagesOf = (questions) => questions.map(({ before, text, after }) => before + text + after);

async function answersOf(host, model, questions) {
  const agent = await (await findEmbeddedAgent(host, model)).prepare();
  return Promise.all(questions.map((question) => agent.ask(question, NEVER)));
}

test("tone gives transformers' probabilities from all three weight formats", async () => {
  const input = join(scratchFolder(), 'phrases.txt');
  writeFileSync(input, [...everyNth(120), AWKWARD[0], AWKWARD[1]].join('\n\n'));
  let expected = null;
  for (const format of ['safetensors', 'zip', 'legacy']) {
    const model = standIn(format);
    const flags = [
      '--finbert-model',
      model,
      '--precision',
      'fp32',
      '--device',
      'cpu',
      '--cache-dir',
      scratchFolder(),
    ];
    const { stdout } = await tribunal(['tone', input, '--json', '--sentences', ...flags]);
    const [{ sentences }] = jsonLines(stdout);
    expect(sentences.length).toBeGreaterThan(35);
    expected ??= await transformers({
      task: 'classify',
      model,
      sentences: sentences.map(({ text }) => text),
    });
    expect(largestGap(sentences, expected[0]), format).toBeLessThan(1e-4);
  }
});

test('in int8 the stand-in keeps the labels of fp32', async () => {
  const model = standIn('zip');
  const cacheDir = scratchFolder();
  const text = everyNth(24).join('\n');
  const int8 = await preparedFinbert(model, { cacheDir, precision: 'int8' });
  const { sentences } = await scoreText(int8, text);
  const exact = await scoreText(await preparedFinbert(model, { cacheDir }), text);
  const kept = sentences.filter((one, at) => likeliestLabel(one) === likeliestLabel(exact.sentences[at]));
  expect(kept.length / sentences.length).toBeGreaterThanOrEqual(0.98);
});

test("the embedded agent gives transformers' label probabilities and greedy words", async () => {
  const model = process.env.REFERENCE_CHAT_MODEL ?? SMALL_CHAT_MODEL;
  const questions = [
    ...questionsAbout(PHRASES.slice(700, 705).join('\n')),
    ...questionsAbout(PHRASES[4700], 'paper'),
  ];
  const answers = await answersOf(testHost(REAL_MODELS), model, questions);
  const [expected] = await transformers({
    task: 'judge',
    model,
    messages: messagesOf(questions),
    greedy_tokens: 24,
  });
  expect(largestGap(answers, expected)).toBeLessThan(1e-3);
  answers.forEach(({ rationale, replies }, at) => {
    expect(replies[0].promptTokens).toBe(expected[at].promptTokens);
    const greedy = expected[at].greedy
      .split('"')[0]
      .trim()
      .slice(0, rationale.length - 1);
    expect(rationale.slice(0, greedy.length)).toBe(greedy);
  });
});

test("texts get transformers' token ids, with each FinBERT's vocabulary and with the chat model's", async () => {
  const texts = [...everyNth(3), ...AWKWARD];
  const chat = await (await testHost(REAL_MODELS).findDecoder(SMALL_CHAT_MODEL)).prepare();
  const cases = [{ folder: chat.graph.folder, bert: false }];
  for (const name of ['finbert-tone', 'prosusai-finbert']) {
    const folder = scratchFolder();
    copyFileSync(join(REFERENCE_DATA, 'finbert-tokenizers', name, 'vocab.txt'), join(folder, 'vocab.txt'));
    cases.push({ folder, bert: true });
  }
  const expected = await transformers(
    ...cases.map(({ folder, bert }) => ({ task: 'tokenize', model: folder, texts, bert })),
  );
  for (const [at, { folder }] of cases.entries()) {
    const tokenizer = await Tokenizer.open(folder);
    const differing = texts.filter(
      (text, row) => String(tokenizer.encodeSentence(text)) !== String(expected[at][row]),
    );
    expect.soft(differing, `tokenizer ${at}`).toEqual([]);
  }
});

const LLAMA_3_ROPE = {
  rope_type: 'llama3',
  factor: 32,
  low_freq_factor: 1,
  high_freq_factor: 4,
  original_max_position_embeddings: 128,
};
const TINY_DECODERS = [
  { family: 'qwen2', dtype: 'bfloat16', config: { num_key_value_heads: 2, tie_word_embeddings: true } },
  { family: 'qwen2', shard: '100KB', config: { num_key_value_heads: 1, tie_word_embeddings: false } },
  {
    family: 'llama',
    dtype: 'float16',
    config: {
      num_key_value_heads: 2,
      head_dim: 32,
      rope_parameters: { ...LLAMA_3_ROPE, rope_theta: 500_000 },
    },
  },
  { family: 'llama', config: { attention_bias: true, mlp_bias: true, tie_word_embeddings: true } },
];

test('tiny Qwen2 and Llama 3 checkpoints match: tied and untied, sharded, in each number type', async () => {
  const corpus = [
    ...everyNth(10),
    ...Array(200).fill('positive neutral negative "positive "neutral "negative'),
  ];
  const questions = questionsAbout(`${PHRASES.slice(0, 4).join('\n')} ${AWKWARD.join(' ')}`).map(
    (question) => ({
      ...question,
      after: `${question.after}\n`,
    }),
  );
  const folders = TINY_DECODERS.map(() => scratchFolder());
  const results = await transformers(
    ...TINY_DECODERS.map((shape, at) => ({ task: 'make', folder: folders[at], corpus, ...shape })),
    ...folders.map((model) => ({ task: 'judge', model, messages: messagesOf(questions), greedy_tokens: 0 })),
  );
  expect(existsSync(join(folders[1], 'model.safetensors.index.json'))).toBe(true);
  const matches = async (at) => {
    const expected = results[folders.length + at];
    const answers = await answersOf(testHost(), folders[at], questions);
    expect(answers.map(({ replies }) => replies[0].promptTokens)).toEqual(
      expected.map((one) => one.promptTokens),
    );
    // As ratios, because random weights can make a label so unlikely that any small number would be near it.
    expect(largestGap(answers, expected, Math.log), `model ${at}`).toBeLessThan(1e-4);
  };
  for (const at of folders.keys()) await matches(at);

  // Llama 3's published config spells its scaling as transformers 4 did.
  const path = join(folders[2], 'config.json');
  const { rope_parameters: _, ...config } = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify({ ...config, rope_theta: 500_000, rope_scaling: LLAMA_3_ROPE }));
  await matches(2);
});

test('a tiny RoBERTa matches, with a word added to its vocabulary', async () => {
  const folder = scratchFolder();
  const id2label = { 0: 'negative', 1: 'neutral', 2: 'positive' };
  const config = { id2label, max_position_embeddings: 514, type_vocab_size: 1, layer_norm_eps: 1e-5 };
  await transformers({ task: 'make', folder, corpus: everyNth(10), family: 'roberta', config });
  const model = await preparedFinbert(folder);
  const { sentences } = await scoreText(model, everyNth(150).join('\n'));
  expect(sentences.some(({ text }) => text.includes('EUR'))).toBe(true);
  const [expected] = await transformers({
    task: 'classify',
    model: folder,
    sentences: sentences.map(({ text }) => text),
  });
  expect(largestGap(sentences, expected)).toBeLessThan(1e-4);
});
