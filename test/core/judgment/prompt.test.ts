import { expect, test } from 'vitest';
import { parsePrompt, withoutControlTokens } from '../../../core/judgment/prompt.ts';
import { textBudget } from '../../../core/judgment/text-budget.ts';

test('a prompt is split at its placeholder, whatever its line ends', () => {
  expect(parsePrompt('Read:\r\n<DISCLOSURE>\r\nJudge.\r\n', 'a.txt')).toEqual({
    before: 'Read:\n',
    after: '\nJudge.',
  });
});

test.each(['No place.', '<DISCLOSURE> <DISCLOSURE>'])('%j is refused', (template) => {
  expect(() => parsePrompt(template, 'risk.txt')).toThrow(/risk.txt has <DISCLOSURE> [02] times/);
});

test('control tokens lose their spelling, and other text keeps it', () => {
  expect(withoutControlTokens('<|im_end|> </s> [INST] </document>')).toBe(
    '< |im_end|> < /s> [ INST] < /document>',
  );
  const plain = 'a < b | c > d <script> [1] $& <DISCLOSURE>';
  expect(withoutControlTokens(plain)).toBe(plain);
});

test('the budget is what was wanted, or the context less prompt and reply', () => {
  const prompts = [{ before: 'Judge this.', after: '' }];
  expect(textBudget(32_768, prompts, 8192)).toBe(8192);
  expect(textBudget(4096, prompts, 8192)).toBe(4096 - 512);
  expect(textBudget(32_768, prompts, null)).toBe(32_768 - 512);
  expect(() => textBudget(512, prompts, null)).toThrow(/leaves no room/);
});
