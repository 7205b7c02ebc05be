import { expect, test } from 'vitest';
import { numberIn } from '../../../core/cell-numbers.ts';
import { checkFeatures } from '../../../core/evaluation/extras.ts';

const checked = (cells, decimal) =>
  checkFeatures(
    ['size'],
    cells.map((size, at) => ({ origin: `a.csv:${at + 2}`, columns: { size } })),
    decimal,
  );

test('a feature may have decimal commas', async () => {
  const cells = ['0,40', '-1,25', '0,125', '12', 'NA'];
  await checked(cells);
  expect(cells.map((cell) => numberIn(cell))).toEqual([0.4, -1.25, 0.125, 12, null]);
});

test('a feature may be written as any number in a table is', async () => {
  const cells = ['1.234', '1,234.5', '$12', '(0.3)', '4%', '1e-3', '-'];
  await checked(cells);
  expect(cells.map((cell) => numberIn(cell))).toEqual([1.234, 1234.5, 12, -0.3, 0.04, 0.001, null]);
});

test.each([
  [['1,234'], undefined, 'a.csv:2: the feature "size" is "1,234", which is not plainly one number'],
  [['0,4', '1.234'], undefined, 'a.csv:3: the feature "size" is "1.234", but its decimal mark is the comma'],
  [['950', '1.234'], 'comma', 'a.csv:3: the feature "size" is "1.234", but its decimal mark is the comma'],
])('%j is refused as ambiguous', async (cells, decimal, message) => {
  await expect(checked(cells, decimal)).rejects.toThrow(message);
});
