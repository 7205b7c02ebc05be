import { describe, expect, test } from 'vitest';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import {
  MAX_HTML_DEPTH,
  MAX_PIECES,
  MAX_SOURCE_LENGTH,
  MAX_TABLE_DEPTH,
  MAX_TEXT_LENGTH,
} from '../../../core/disclosure/limits.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { InputError } from '../../../core/errors.ts';
import { cleanFiling, cleanHtml } from './filings.ts';

describe('limits', () => {
  test.each([
    ['html', () => ' '.repeat(MAX_SOURCE_LENGTH + 1), /64 million characters of text and markup/],
    ['text', () => 'a'.repeat(MAX_TEXT_LENGTH + 1), /10 million characters of text;/],
    ['html', () => 'a'.repeat(MAX_TEXT_LENGTH + 1), /10 million characters of text;/],
    ['text', () => '\n'.repeat(MAX_PIECES + 1), /2 million tags and lines/],
    ['html', () => '<div>'.repeat(MAX_HTML_DEPTH + 1), /100,000 elements deep/],
    ['html', () => '<table><td>'.repeat(MAX_TABLE_DEPTH + 1), /32 tables deep/],
  ])('%s past limit %# is refused', (format, body, message) => {
    const refusal = expect.objectContaining({
      constructor: InputError,
      message: expect.stringMatching(message),
    });
    expect(() => cleanSource({ format, body: body() })).toThrow(refusal);
  });

  test('nesting at the limits is read', () => {
    expect(cleanHtml(`${'<div>'.repeat(MAX_HTML_DEPTH)}Sales fell.`)).toBe('Sales fell.');
    expect(cleanHtml(`${'<table><td>'.repeat(MAX_TABLE_DEPTH)}Sales fell.`)).toBe('Sales fell.');
  });

  test('attachments do not count, even at 120 MB', () => {
    const picture = `begin 644 site.jpg\n${`M${'!'.repeat(60)}\n`.repeat(2_000_000)}end`;
    expect(cleanFiling(['8-K', '<p>Sales fell.</p>'], ['GRAPHIC', picture]).text).toBe('Sales fell.');
  }, 60_000);
});

describe('time is linear in size', { tags: ['slow'] }, () => {
  const RUNS = ['a', 'A', '1', ' ', '\n', '.', '-', '(', '$', '<', '&', '"', '|', '\0', 'é', 'a\n', '1   '];
  const MARKUP = [
    '<a',
    '<a b="',
    '<!--',
    '<title>',
    '<font>',
    '<div>a',
    '</b>',
    '<p>a',
    '<sup>1',
    '<pre>a\n',
    '<PAGE>a\n',
    '</TEXT>',
    '<style ',
    '<S> ',
    '<p>Signature',
    '<p>Item 1. a 1',
  ];
  const CELLS = ['<td>1', '<td>)', '<td>-<td>1', '<td>a<br>', '<tr><td>a<td>1', '<td colspan=999999999>1'];
  const PHRASES = [
    'It rose. ',
    'Outlook\n',
    'Note:\n',
    'a | 1\n',
    'a | b\n',
    'Item 1.01\n',
    'raise ',
    'NYSE: A',
    'Item 7. Financial Review\n',
  ];
  const cut = (text) => fitToBudget(text, 500, 'priority', async (part) => estimateTokens(part));

  async function cpuMilliseconds(work) {
    const start = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1_000;
  }

  // Eight times the size costs 64 times as much where time is quadratic.
  describe.each([
    ['HTML', [...RUNS, ...MARKUP, ...CELLS], (run) => cleanHtml(`<table><tr><td>x${run}x>`)],
    ['a submission', [...RUNS, ...MARKUP], (run) => cleanFiling(['8-K', `Symbol x${run}x`])],
    [
      'the budget',
      [...RUNS, ...PHRASES, '<a ', '</a>', '<a b=c', '&amp;'],
      (run) => cut(cleanSource({ format: 'text', body: `x${run}x` }).text),
    ],
  ])('%s', (_, units, work) => {
    test.each(units)('of a run of %j', async (unit) => {
      const timeFor = (length) => cpuMilliseconds(() => work(unit.repeat(length / unit.length)));
      expect(await timeFor(160_000)).toBeLessThan((await timeFor(20_000)) * 24 + 600);
    });
  });
});
