import { describe, expect, test } from 'vitest';
import { readReply } from '../../../core/judgment/reply.ts';
import { token } from '../../support/model-server.ts';

const END = token('", "rationale": "Weak.", "confidence": 0.9}');
const { log } = Math;

function judge(tokens, content = tokens.map((entry) => entry.token).join('')) {
  return readReply({ content, logprobs: tokens }, tokens.length > 0 ? 'logprobs' : 'stated').judgment;
}

describe('confidence from log-probabilities', () => {
  test('is the geometric mean over the tokens that overlap the label', () => {
    const judgment = judge([token('{"label":', log(0.1)), token(' "neg', log(0.6)), token('ative'), END]);
    expect(judgment).toMatchObject({ label: 'negative', confidenceSource: 'logprobs' });
    expect(judgment.confidence).toBeCloseTo(0.7746, 4);
  });

  test('finds the label by bytes when a rationale with split characters and a decoy comes first', () => {
    const euro = [...Buffer.from('€')];
    const tokens = [
      token('{"rationale": "positive '),
      { token: '\ufffd', logprob: -3, bytes: euro.slice(0, 1) },
      { token: '\ufffd', logprob: -3, bytes: euro.slice(1) },
      token('", "label": "'),
      token('positive', log(0.25)),
      token('", "confidence": 1}'),
    ];
    const content = '{"rationale": "positive €", "label": "positive", "confidence": 1}';
    expect(judge(tokens, content).confidence).toBeCloseTo(0.25, 12);
  });

  test('skips a draft in reasoning tokens that the content leaves out', () => {
    const reply = [token('{"label": "'), token('neutral', log(0.3)), END];
    const content = reply.map((entry) => entry.token).join('');
    expect(judge([token('<think>{"label": "neutral"</think>'), ...reply], content).confidence).toBeCloseTo(
      0.3,
      12,
    );
  });

  test('a label forced by a grammar keeps its tiny probability, and the other labels stay unknown', () => {
    const top = [
      ['S', -1],
      ['s', -2],
      ['F', -2.5],
    ];
    const judgment = judge([token('{"label": "'), token('negative', -7.39, top), END]);
    expect(judgment.confidence).toBeCloseTo(0.0006, 4);
    expect(judgment.probabilities).toEqual({ positive: null, neutral: null, negative: Math.exp(-7.39) });
  });

  test('sums the alternatives that begin each label, and no token that could begin two', () => {
    const top = [
      [' "pos', log(0.5)],
      [' "positive', log(0.1)],
      [' "neg', log(0.2)],
      [' "ne', log(0.15)],
      [' "neut', -9999],
    ];
    const { probabilities } = judge([token('{"label":'), token(' "pos', log(0.5), top), token('itive'), END]);
    expect(probabilities.positive).toBeCloseTo(0.6, 12);
    expect(probabilities.negative).toBeCloseTo(0.2, 12);
    expect(probabilities.neutral).toBeNull();
  });
});

describe('the stated confidence', () => {
  const content = `{"label": "neutral${END.token}`;

  test.each([
    ['null', null],
    ['empty', []],
    ['-9999', [token('{"label": "'), token('neutral', -9999), END]],
    ['-3.4e38', [token('{"label": "'), token('neutral', -3.4e38), END]],
    ['of another text', [token('something else', -1)]],
  ])('never stands in for log-probabilities that are %s', (_, logprobs) => {
    expect(readReply({ content, logprobs }, 'logprobs')).toMatchObject({ label: 'neutral', judgment: null });
    expect(readReply({ content, logprobs }, 'stated').judgment.confidence).toBe(0.9);
  });

  test.each([
    ['85', 0.85],
    ['30', 0.3],
    ['"85%"', 0.85],
    ['85%', 0.85],
    ['"1%"', 0.01],
    ['"0.7"', 0.7],
    ['1', 1],
    ['1.2', 1],
    ['-0.2', 0],
    ['"high"', undefined],
  ])('%s is %s', (stated, confidence) => {
    expect(judge([], `{"label": "neutral", "rationale": "A.", "confidence": ${stated}}`)?.confidence).toBe(
      confidence,
    );
  });

  test('is not taken from a number that was cut', () => {
    expect(judge([], '{"label": "neutral", "rationale": "A.", "confidence": 0.')).toBeNull();
  });
});

describe('a label', () => {
  const top = [
    ['negative', log(0.6)],
    ['positive', log(0.3)],
  ];
  const wrapped = (before, after) => [
    token(`${before}{"label": "`),
    token('negative', log(0.6), top),
    token(after),
  ];

  test.each([
    ['```json\n', `${END.token}\n\`\`\``, 'Weak.'],
    ['<think></think>\n', END.token, 'Weak.'],
    ['<think>Perhaps {"label": "positive"}.</think>', END.token, 'Weak.'],
    ['Perhaps {"label": "positive"}.\n</think>', END.token, 'Weak.'],
    ['Here is my {brief} view: ', `${END.token} I hope it helps.`, 'Weak.'],
    ['Format: {"label": "positive|neutral|negative"}\n', END.token, 'Weak.'],
    ['{"judgment": ', `${END.token}}`, 'Weak.'],
    [
      '',
      '", "rationale": "It says \\"label\\": \\"positive\\" </think>.", "more": 1}',
      'It says "label": "positive" </think>.',
    ],
    ['', '", "rationale": "A long reason that was', 'A long reason that was…'],
    ['', '", "ration', ''],
    ['', '"', ''],
  ])('is read with its probabilities between %j and %j', (before, after, rationale) => {
    const judgment = judge(wrapped(before, after));
    expect(judgment).toMatchObject({ label: 'negative', rationale, confidenceSource: 'logprobs' });
    expect([judgment.confidence, judgment.probabilities.positive]).toEqual([
      expect.closeTo(0.6),
      expect.closeTo(0.3),
    ]);
  });

  test('is read in capitals, with its rivals', () => {
    const { label, probabilities } = judge([
      token('{"label": "'),
      token('Neg', log(0.6), [['Pos', log(0.3)]]),
      token('ative'),
      END,
    ]);
    expect([label, probabilities.positive]).toEqual(['negative', expect.closeTo(0.3)]);
  });

  test.each([
    '',
    'positive',
    'I cannot say whether this is positive.',
    'I will not give "label": "positive", "rationale": "A.", "confidence": 1}',
    'I cannot reply with {"label": "positive", ...}',
    '{"label": "positive" | "neutral" | "negative", "confidence": 1}',
    '{"label": "bullish", "rationale": "A.", "confidence": 1}',
    '{"label": "posi',
    '{"label": "positive", "confidence": 1} or {"label": "negative", "confidence": 1}',
    '{"label": "mixed", "sales": {"label": "positive", "confidence": 1}}',
    '<think>So far {"label": "positive", "confidence": 1}',
  ])('is not found in %j', (content) => {
    expect(readReply({ content, logprobs: null }, 'stated').label).toBeNull();
  });
});
