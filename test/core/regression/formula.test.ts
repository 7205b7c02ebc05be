import { expect, test } from 'vitest';
import { parseFormula } from '../../../core/regression/formula.ts';

test.each([
  ['y~a', ['a'], []],
  [' y ~ 1 + a + b.c | f + größe ', ['a', 'b.c'], ['f', 'größe']],
  ['y ~ "firm size" + `p/e | x` | "1"', ['firm size', 'p/e | x'], ['1']],
  ['y ~ 1', [], []],
])('%s is read', (text, terms, effects) => {
  expect(parseFormula(text)).toEqual({ text: text.trim(), outcome: 'y', terms, effects });
});

test.each([
  ['', /must be like/],
  ['y', /single quotes/],
  ['y ~ a +', /must be like/],
  ['y ~ firm size', /"firm size"/],
  ['y ~ a | f | g', /must be like/],
  ['y ~ a * b', /stray \*.*column of its own/],
  ['y ~ log(a)', /stray \(/],
  ['y ~ "a', /stray "/],
  ['y ~ 0 + a', /intercept/],
  ['y ~ intercept', /has an intercept/],
  ['y ~ a + a', /names a twice/],
  ['y ~ a | y', /names y twice/],
  ['y ~ 1 | f', /no term/],
])('"%s" is refused', (text, message) => {
  expect(() => parseFormula(text)).toThrow(message);
});
