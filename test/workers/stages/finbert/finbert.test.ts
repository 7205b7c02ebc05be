import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Tokenizer } from '../../../../workers/inference/runners/tokenizer.ts';
import { findFinbert } from '../../../../workers/stages/finbert/finbert.ts';
import { jsonLines, scratchFolder, tribunal } from '../../../support/cli.ts';
import { largestGap, preparedFinbert, scoreText, testHost } from '../../../support/model-host.ts';
import { TINY_VOCABULARY, writeTinyFinbert } from '../../../support/tiny-models.ts';

const release = (number) =>
  `Revenue rose ${number}% in the quarter. We expect a loss of $${number} in the quarter.`;

test.each([
  [['positive', 'negative', 'neutral'], 'positive'],
  [['Neutral', 'Positive', 'Negative'], 'neutral'],
])('with the labels %j, the logits [5, 0, 0] are %s', async (labels, label) => {
  const finbert = await preparedFinbert(writeTinyFinbert(scratchFolder(), { labels, logits: [5, 0, 0] }));
  const tone = await scoreText(finbert, release(4));
  expect(tone).toMatchObject({ label, tone: label === 'positive' ? 1 : 0, counts: { [label]: 2 } });
  expect(tone.sentences[0].probabilities[label]).toBeCloseTo(Math.exp(5) / (Math.exp(5) + 2), 6);
});

test('a model with other labels is refused', async () => {
  const folder = writeTinyFinbert(scratchFolder(), { labels: ['LABEL_0', 'LABEL_1', 'LABEL_2'] });
  await expect(findFinbert(testHost(), folder)).rejects.toThrow(/has the labels LABEL_0.*id2label/);
});

test('900 tokens without a full stop are split, and the sentence after them is scored', async () => {
  const finbert = await preparedFinbert(writeTinyFinbert(scratchFolder()));
  const endless = 'the company profit rose and '.repeat(180);
  const last = 'We expect to default.';
  for (const text of [`${endless}${last}`, `${endless.trim()}\n${last}`]) {
    const { sentences } = await scoreText(finbert, text);
    expect(sentences.length).toBeGreaterThan(1);
    expect(sentences.map((piece) => piece.text).join(' ')).toBe(endless + last);
  }
});

test("a sentence cannot spell the model's control tokens", async () => {
  const tokenizer = await Tokenizer.open(writeTinyFinbert(scratchFolder()));
  const words = tokenizer.encodeSentence('loss [SEP] \0').map((id) => TINY_VOCABULARY[id]);
  expect(words).toEqual(['[CLS]', 'loss', '[', 's', '##e', '##p', ']', '[SEP]']);
});

test('disclosures share a turn, a sentence is scored once, and batch-mates move no score', async () => {
  const folder = writeTinyFinbert(scratchFolder());
  const host = testHost({ precision: 'int8' });
  const classify = vi.spyOn(host, 'classify');
  const finbert = await (await findFinbert(host, folder)).prepare();
  const together = await Promise.all([1, 2, 3].map((number) => scoreText(finbert, release(number))));
  await scoreText(finbert, release(2));
  expect(classify.mock.calls.map(([{ sentences }]) => sentences.length)).toEqual([6]);

  const alone = await scoreText(await (await findFinbert(host, folder)).prepare(), release(2));
  expect(largestGap(together[1].sentences, alone.sentences)).toBeLessThan(1e-6);
  expect(largestGap(together[0].sentences, alone.sentences)).toBeGreaterThan(1e-4);
});

test('tone prints in the order of its input, and names a row that it cannot read', async () => {
  const input = join(scratchFolder(), 'releases.jsonl');
  const rows = Array.from({ length: 9 }, (_, at) => ({
    id: `r${at}`,
    ticker: 'ACME',
    released_at: '2024-05-02T07:00:00-04:00',
    text: at === 4 ? '' : release(at % 2),
  }));
  writeFileSync(input, rows.map((row) => JSON.stringify(row)).join('\n'));
  const model = writeTinyFinbert(scratchFolder(), { logits: [0, 0, 5] });
  const flags = ['--finbert-model', model, '--cache-dir', scratchFolder()];
  const { code, stdout, stderr } = await tribunal(['tone', input, '--json', '--sentences', ...flags]);
  expect(code).toBe(0);
  expect(stderr).toMatch(/releases\.jsonl.*5.*text/);
  const printed = jsonLines(stdout);
  expect(printed.map(({ id }) => id)).toEqual(['r0', 'r1', 'r2', 'r3', 'r5', 'r6', 'r7', 'r8']);
  expect(printed[0]).toMatchObject({ label: 'negative', tone: -1 });
  expect(printed[0].sentences[0].text).toBe('Revenue rose 0% in the quarter.');
});
