import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accuracyOf } from '../../apps/operations/tone/accuracy.ts';
import { adapt, split } from '../../apps/operations/tone/adapt.ts';
import { readLabelled } from '../../apps/operations/tone/labelled.ts';
import { topLabel } from '../../apps/operations/tone/results.ts';
import { UNREPORTED } from '../../apps/runtime/progress.ts';
import { findClassifier } from '../../workers/stages/finbert/classifier.ts';
import { scratchFolder } from '../support/cli.ts';
import { fileOf } from '../support/input-files.ts';
import { NEVER, testHost } from '../support/model-host.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';

const linesOf = (words, label, length) => Array.from({ length }, (_, at) => `${words} ${at}@${label}`);
const LINES = [...linesOf('profit rose profit rose', 'Good', 30), ...linesOf('we expect a loss', 'bad', 20)];

/** As transformers saves a `BertModel`: no head, and no prefix to the names. */
function bareEncoder() {
  const change = (tensors) => {
    for (const name of Object.keys(tensors)) {
      if (!/pooler|classifier/.test(name)) tensors[name.replace('bert.', '')] = tensors[name];
      delete tensors[name];
    }
  };
  return writeTinyFinbert(scratchFolder(), {
    change,
    labels: ['one'],
    config: { architectures: ['BertModel'] },
  });
}

function adapting(lines, folder, host = testHost()) {
  const tools = { host, progress: UNREPORTED, lifetime: { signal: NEVER } };
  return adapt([fileOf('rows.txt', lines)], folder, { encoder: bareEncoder() }, tools);
}

test('the saved model has the accuracy that was reported, and is never overwritten', async () => {
  const [folder, host] = [join(scratchFolder(), 'new', 'model'), testHost()];
  const lines = [...LINES, ...linesOf('profit rose profit rose .', 'bad', 4), 'profit rose@GOOD'];
  const { methods, ...result } = await adapting(lines, folder, host);
  expect(result).toEqual({ rows: 55, trained_on: 37, labels: ['Good', 'bad'], folder });
  expect(methods.classifier.accuracy).toBeGreaterThan(methods.commonest_label.accuracy + 0.25);

  const rows = await readLabelled(
    [
      fileOf(
        'rows.txt',
        lines.map((line) => line.replace('GOOD', 'Good')),
      ),
    ],
    {},
  );
  const [heldOut] = split(rows, 0.3);
  const { classify } = await (await findClassifier(host, folder)).prepare();
  const pieces = await classify(
    heldOut.map(({ text }) => text),
    NEVER,
  );
  const said = pieces.map(([{ probabilities }]) => topLabel(probabilities));
  expect(methods.classifier).toMatchObject(
    accuracyOf(
      heldOut.map(({ label }) => label),
      said,
    ),
  );

  await expect(adapting(lines, folder, host)).rejects.toThrow(/is not empty/);
  expect(readdirSync(folder).sort()).toEqual(['config.json', 'model.safetensors', 'vocab.txt']);
});

test('an encoder without a head also runs in int8', async () => {
  const { methods } = await adapting(LINES, scratchFolder(), testHost({ precision: 'int8' }));
  expect(methods.classifier.accuracy).toBeGreaterThan(0.9);
});

test("each label gives its share, in any order of the file, and a sentence's copies stay together", () => {
  const rows = LINES.map((line) => line.split('@')).flatMap(([text, label]) => [
    { text, label },
    { text: ` ${text.toUpperCase()}`, label },
  ]);
  const [drawn, rest] = split(rows, 0.3);
  expect(['Good', 'bad'].map((name) => drawn.filter(({ label }) => label === name).length)).toEqual([18, 12]);
  expect(new Set(split(rows.toReversed(), 0.3)[0])).toEqual(new Set(drawn));
  const seen = new Set(rest.map(({ text }) => text.trim().toLowerCase()));
  expect(drawn.filter(({ text }) => seen.has(text))).toEqual([]);
});

test.each([
  [[...LINES, 'a loss@bda'], /rows.txt:51: the label "bda" has fewer than 5/],
  [linesOf('a loss', 'bad', 9), /two or more labels/],
])('labels that cannot be learnt are refused before anything is made', async (lines, message) => {
  const folder = join(scratchFolder(), 'model');
  await expect(adapting(lines, folder)).rejects.toThrow(message);
  expect(existsSync(folder)).toBe(false);
});
