import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readableTone } from '../../apps/cli/print/tone.ts';
import { accuracyOf } from '../../apps/operations/tone/accuracy.ts';
import { explainSentence } from '../../apps/operations/tone/explain.ts';
import { readLabelled, sampleOf } from '../../apps/operations/tone/labelled.ts';
import { documentTone } from '../../apps/operations/tone/results.ts';
import { cosine, matrixOf } from '../../apps/operations/tone/similarity.ts';
import { findClassifier } from '../../workers/stages/finbert/classifier.ts';
import { jsonLines, scratchFolder, tribunal } from '../support/cli.ts';
import { modelServer } from '../support/desk.ts';
import { fileOf } from '../support/input-files.ts';
import { NEVER, testHost } from '../support/model-host.ts';
import { completion, failing, saying } from '../support/model-server.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';

const WORDS = ['word,category', 'rose,positive', 'loss,negative'];
const TEXTS = [
  'Revenue rose in the quarter. We expect a loss.',
  'We expect a loss.',
  'Profit fell in the quarter.',
];

function toneWith(model, ...common) {
  const folder = scratchFolder();
  const flags = ['--finbert-model', writeTinyFinbert(join(folder, 'model'), model), '--cache-dir', folder];
  return (...args) => tribunal(['tone', ...args, ...flags, '--device', 'cpu', ...common]);
}

async function classified(model, options = {}, host = testHost()) {
  const { labels, prepare } = await findClassifier(host, writeTinyFinbert(scratchFolder(), model), options);
  return { labels, sentences: (await (await prepare()).classify(TEXTS.slice(1), NEVER)).flat() };
}

test('the dictionary and embeddings add to the plain output, and similarities are their cosines', async () => {
  const tone = toneWith({}, '--json');
  const input = fileOf(
    'texts.jsonl',
    TEXTS.map((text, at) => JSON.stringify({ id: `t${at}`, ticker: 'ZZQA', text })),
  );
  const rich = await tone(input, '--sentences', '--embeddings', '--dictionary', fileOf('words.csv', WORDS));
  const documents = jsonLines(rich.stdout);
  const [{ dictionary, embedding, sentences }] = documents;
  expect(dictionary).toEqual({ label: 'neutral', tone: 0, positive: 1, negative: 1 });
  expect(sentences.map((each) => each.dictionary.label)).toEqual(['positive', 'negative']);
  expect(embedding).toEqual(
    sentences[0].embedding.map((value, at) => (value + sentences[1].embedding[at]) / 2),
  );

  const plain = await tone(input, '--sentences', '--precision', 'fp32');
  const withoutTools = (key, value) => (key === 'dictionary' || key === 'embedding' ? undefined : value);
  expect(plain.stdout).toBe(documents.map((each) => `${JSON.stringify(each, withoutTools)}\n`).join(''));

  const pair = (a, b) => ({
    a: `t${a}`,
    b: `t${b}`,
    cosine: cosine(documents[a].embedding, documents[b].embedding),
  });
  expect(jsonLines((await tone(input, '--similarity')).stdout)).toEqual([pair(0, 1), pair(0, 2), pair(1, 2)]);
  expect(cosine([3, 4], [4, 3])).toBe(24 / 25);
});

test('similarities are printed as a matrix', () => {
  const items = [
    { id: 'first', embedding: [3, 4] },
    { id: 'second', text: 'A loss.', embedding: [-4, -3] },
  ];
  expect(readableTone(matrixOf(items)).split('\n')).toEqual([
    '       1      2',
    '1  1.000 -0.960  first',
    '2 -0.960  1.000  second: A loss.',
  ]);
});

test('the dictionary runs without a model', async () => {
  const flags = ['--no-finbert', '--finbert-model', 'absent', '--dictionary', fileOf('words.csv', WORDS)];
  const { stdout } = await tribunal([
    'tone',
    fileOf('a.txt', 'We expect a loss.'),
    '--sentences',
    '--json',
    ...flags,
  ]);
  const dictionary = { label: 'negative', tone: -1, positive: 0, negative: 1 };
  const [result] = jsonLines(stdout);
  expect(result).toEqual({
    id: expect.any(String),
    dictionary,
    sentences: [{ text: 'We expect a loss.', dictionary }],
  });
  expect(readableTone(result)).toMatch(
    /^negative {2}-1.000 .*\n {2}words: negative \+0 -1 {2}We expect a loss.$/,
  );
  const measured = await tribunal(['tone', fileOf('b.txt', 'A loss .@negative'), '--labelled', ...flags]);
  expect(measured.stdout).toMatch(/commonest label\n +1.000 +1.000 +1 {2}dictionary\n$/);
});

test("a word's weight is the fall in the label's log-odds without it", async () => {
  const pieceOf = (text) => {
    const up =
      1 / (1 + Math.exp(-(3 * text.includes('rose') + text.includes('12%') - text.includes('only'))));
    return { text, probabilities: { down: 1 - up, up } };
  };
  const model = { classify: async (texts) => texts.map((text) => [pieceOf(text)]) };
  const sentence = await explainSentence(pieceOf('Sales rose (only 12%).'), { explain: true }, model, NEVER);
  expect(sentence.words).toEqual(
    Object.entries({ Sales: 0, rose: 3, only: -1, '12%': 1 }).map(([word, weight]) => ({
      word,
      weight: expect.closeTo(weight, 9),
    })),
  );
  expect(readableTone({ id: 'a', counts: { up: 1 }, sentences: [sentence] })).toMatch(
    /rests on: rose \+3.0, 12% \+1.0$/,
  );
});

test("--attention gives each use of a word its shares of the sentence's words", async () => {
  // With no queries, a token attends to all the tokens alike.
  const change = (tensors) => {
    for (const [name, { values }] of Object.entries(tensors)) if (name.includes('query')) values.fill(0);
  };
  const { stdout } = await toneWith({ change })(
    fileOf('a.txt', 'Sales rose, and the sales fell.'),
    '--attention',
    'SALES',
    '--explain',
    '--json',
  );
  const [{ words }] = jsonLines(stdout)[0].sentences;
  // "sales" is five of the 18 tokens.
  const shares = [5, 1, 1, 1, 5, 1].map((tokens) => expect.closeTo(tokens / 18, 6));
  expect(words.map(({ attention }) => attention)).toEqual([
    shares,
    undefined,
    undefined,
    undefined,
    shares,
    undefined,
  ]);
  expect(words.every(({ weight }) => weight !== 0 && Number.isFinite(weight))).toBe(true);
});

test('an embedding is the state that the head of the model reads', async () => {
  let weights = {};
  const change = (tensors) => {
    weights = tensors;
  };
  const { sentences } = await classified({ labels: ['no', 'yes'], change }, { embeds: true });
  const linear = (name, input) =>
    Array.from(weights[`${name}.bias`].values, (bias, row) =>
      input.reduce(
        (sum, value, at) => sum + value * weights[`${name}.weight`].values[row * input.length + at],
        bias,
      ),
    );
  expect(sentences[0].embedding).not.toEqual(sentences[1].embedding);
  for (const { embedding, probabilities } of sentences) {
    const [no, yes] = linear('classifier', linear('bert.pooler.dense', embedding).map(Math.tanh));
    expect(probabilities.yes).toBeCloseTo(1 / (1 + Math.exp(no - yes)), 5);
  }
});

test("a classifier keeps its own labels, and a multi-label one's probabilities are independent", async () => {
  const config = { problem_type: 'multi_label_classification' };
  const found = await classified({ labels: ['Water', 'Carbon'], logits: [0, Math.log(3)], config });
  expect(found.sentences[0].probabilities).toEqual({ Water: 0.5, Carbon: expect.closeTo(0.75, 6) });
  const resultOf = (more) => documentTone({ id: 'a', text: '', ...found, ...more }, { classifier: 'own' });
  expect(resultOf()).toEqual({ id: 'a', label: 'Carbon', counts: { Water: 0, Carbon: 2 } });
  expect(resultOf({ sentences: [] }).label).toBeNull();
});

test('a classifier without named labels has the usual two, and a regression model is refused', async () => {
  const find = (model) => findClassifier(testHost(), writeTinyFinbert(scratchFolder(), model));
  expect((await find({ config: { id2label: undefined } })).labels).toEqual(['LABEL_0', 'LABEL_1']);
  await expect(find({ labels: ['score'] })).rejects.toThrow(/two or more different labels/);
  await expect(find({ config: { problem_type: 'regression' } })).rejects.toThrow(/problem_type "regression"/);
});

test('a labelled file gives the same rows however it is saved, and a bad row is named', async () => {
  const phrases = 'Café sales rose , says a@b .@positive\r\n\r\nA loss .@negative\r\n';
  const table = 'Sentence,Sentiment\n"Café sales rose , says a@b .",positive\nA loss .,negative\n';
  const files = [
    fileOf('a.txt', Buffer.from(phrases, 'latin1')),
    fileOf('b.txt', `\ufeff${phrases}`),
    fileOf('c.txt', Buffer.from(`\ufeff${phrases}`, 'utf16le')),
    fileOf('d.csv', table),
  ];
  for (const path of files) {
    expect(await readLabelled([path], {})).toMatchObject([
      { text: 'Café sales rose , says a@b .', label: 'positive' },
      { text: 'A loss .', label: 'negative' },
    ]);
  }
  await expect(readLabelled([fileOf('e.txt', `${phrases}No label.`)], {})).rejects.toThrow(/e.txt:4: /);
  await expect(readLabelled([fileOf('f.csv', `${table}Flat.,\n`)], {})).rejects.toThrow(/f.csv:4: .*missing/);
  await expect(readLabelled([fileOf('g.txt', '')], {})).rejects.toThrow(/g.txt: /);
});

test('a sample is drawn from the whole file', () => {
  const drawn = sampleOf([...Array(1000).keys()], 100);
  expect(new Set(drawn).size).toBe(100);
  expect(Math.abs(drawn.filter((place) => place < 500).length - 50)).toBeLessThan(15);
});

test('accuracy and macro F1 agree with a case worked by hand', () => {
  // F1 is 4/6 for a, 2/4 for b, and 0 for c, which only the method uses.
  expect(accuracyOf([...'aaaabb'], [...'aabcbc'])).toMatchObject({
    n: 6,
    accuracy: 0.5,
    macro_f1: expect.closeTo((4 / 6 + 2 / 4) / 3, 12),
    confusion: { a: { a: 2, b: 1, c: 1 }, b: { a: 0, b: 1, c: 1 } },
  });
});

test('the dictionary, the classifier and an agent are measured on the same rows', async () => {
  let refused = false;
  const server = await modelServer({
    behave({ prompt }) {
      if (prompt.includes('We met')) return saying('No JSON.');
      if (refused) return completion({ label: prompt.includes('Sales') ? 'positive' : 'negative' });
      refused = true;
      return failing(429, 'slow down');
    },
  });
  const tone = toneWith({ logits: [0, 0, 5] }, '--labelled', '--precision', 'fp32');
  const rows = ['Sales rose .@positive', 'Sales doubled .@Positive', 'A loss .@negative', 'We met .@neutral'];
  const flags = ['--dictionary', fileOf('words.csv', WORDS), '--agent', 'risk', '--llm-url', server.url];
  const { stdout, stderr } = await tone(fileOf('phrases.txt', rows), '--json', ...flags);
  expect(JSON.parse(stdout || 'null'), stderr).toMatchObject({
    methods: {
      commonest_label: { n: 4, accuracy: 0.5 },
      dictionary: { n: 4, accuracy: 0.75 },
      classifier: { n: 4, accuracy: 0.25, confusion: { positive: { negative: 2 } } },
      risk_agent: {
        n: 4,
        accuracy: 0.75,
        macro_f1: expect.closeTo(2 / 3),
        violations: 1,
        model: 'test-model',
      },
    },
  });
  expect(new Set(server.calls.map(({ agent }) => agent))).toEqual(new Set(['risk']));

  const numbered = await tone(fileOf('numbered.csv', ['text,label', 'Sales rose.,2']));
  expect([numbered.code, numbered.stderr]).toEqual([
    1,
    expect.stringMatching(/numbered.csv:2: .*positive, neutral/),
  ]);
});
