import { expect, test } from 'vitest';
import { stataFile, stataNames } from '../../../core/report/stata.ts';

test('names become valid and different, and a valid one is kept', () => {
  const long = 'x'.repeat(40);
  expect(stataNames(['a b', 'a_b', '2y', 'if', 'größe', '規模', `${long}1`, `${long}2`])).toEqual([
    'a_b_2',
    'a_b',
    'v_2y',
    'v_if',
    'gro_e',
    'v__',
    'x'.repeat(32),
    `${'x'.repeat(30)}_2`,
  ]);
});

test("the map finds each part, and cells are in Stata's units", () => {
  const rows = [['001004', null, '1960-01-03', '1960-01-01T00:00:02-05:00', 'é'.repeat(2000)]];
  const columns = rows[0].map((_, at) => [`v${at}`, (row) => row[at]]);
  const file = Buffer.concat([...stataFile(columns, ['text', 'number', 'day', 'time', 'text'], rows)]);
  const starts = Array.from({ length: 14 }, (_, at) => file.readUInt32LE(file.indexOf('<map>') + 5 + 8 * at));
  expect(starts.map((start) => /^<\/?(\w+)>/.exec(file.toString('latin1', start))?.[1]).join(' ')).toBe(
    'stata_dta map variable_types varnames sortlist formats value_label_names variable_labels characteristics data strls value_labels stata_dta ',
  );
  expect(starts[13]).toBe(file.length);
  const data = file.subarray(starts[9] + '<data>'.length);
  expect(data.toString('utf8', 0, 6)).toBe('001004');
  expect([6, 14, 22].map((at) => data.readDoubleLE(at))).toEqual([2 ** 1023, 2, 2000]);
});
