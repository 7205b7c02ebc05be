import { expect, test } from 'vitest';
import { readDictionary } from '../../../apps/operations/results/read-dictionary.ts';
import { dictionaryTone } from '../../../core/evaluation/dictionary.ts';
import { fileOf } from '../../support/input-files.ts';

const WORDS = { positive: new Set(['SUNNY']), negative: new Set(['FALSE', 'MURKY']) };

test.each([
  ['a list', ['word,category', 'SUNNY,Positive', 'FALSE,Negative', 'MURKY,Negative', 'MURKY,Uncertainty']],
  ['a list from R', ['word;sentiment', 'sunny;positive', 'false;negative', 'murky;negative']],
  [
    'the master layout, with a word that was removed',
    [
      'Word,Seq_num,Word Count,Negative,Positive',
      'SUNNY,1,9,0,2009',
      'FALSE,2,9,2009,0',
      'MURKY,3,9,2014,0',
      'DAMP,4,9,-2020,0',
      'NULL,5,9,0,0',
    ],
  ],
])('%s', async (_, lines) => {
  expect(await readDictionary(fileOf('words.csv', lines))).toEqual(WORDS);
});

test.each([
  [['word,count', 'SUNNY,1'], /no column "category".*give --dictionary a table/],
  [['word,category', 'MURKY,Negative'], /has no positive word/],
  [['Word,Negative,Positive', 'MURKY,often,0'], /words\.csv:2: Negative "often" is not a number/],
])('a list that cannot serve is refused (%#)', async (lines, message) => {
  await expect(readDictionary(fileOf('words.csv', lines))).rejects.toThrow(message);
});

test('tone counts whole words in any case', () => {
  expect(dictionaryTone(WORDS, 'Sunny, then murky-ish; MURKY and false. Unsunny, falsehood.')).toEqual({
    label: 'negative',
    tone: -0.5,
    positive: 1,
    negative: 3,
  });
  expect(dictionaryTone(WORDS, '42')).toMatchObject({ label: 'neutral', tone: 0 });
});
