import { expect, test } from 'vitest';
import { groupsBy, keyOfValue, rowsWhere } from '../../../core/report/subsample.ts';

const HEADERS = ['id', 'ticker', 'released_at', 'form', 'items', 'gvkey', 'size', 'return_date'];
const columns = HEADERS.map((name, at) => [name, (row) => row[at]]);
const rows = [
  ['a', 'NA', '2019-12-31T23:30:00-05:00', '8-K', '2.02 9.01', '001004', '9.5', '2020-01-02'],
  ['b', 'B', '2020-01-01T08:00:00-05:00', '8-K/A', '5.02', '001010', 10, '2020-01-02'],
  ['c', 'C', '2021-06-30T16:05:00-04:00', '8-k', '2.02', '012000', '100', '2021-07-01'],
  ['d', 'D', '2021-07-01T09:00:00-04:00', null, '', '', 'NA', null],
];
const idsOf = (some) => some.map(([id]) => id).join('');

test.each([
  [['form=8-K'], 'ac'],
  [['form == 8-K/A,6-K'], 'b'],
  [['form!=8-K'], 'b'],
  [['form='], 'd'],
  [['size!='], 'abc'],
  [['item=2.02'], 'ac'],
  [['item!=2.02'], 'bd'],
  [['year>=2020'], 'abc'],
  [['quarter=2021-Q3'], 'c'],
  [['size>9.5'], 'bc'],
  [['size<=10'], 'ab'],
  [['size=10.0'], 'b'],
  [['gvkey=1004'], 'a'],
  [['ticker=NA'], 'a'],
  [['released_at<=2021-06-30'], 'abc'],
  [['released_at=2020-01-01'], 'b'],
  [['item=2.02', 'year>2020'], 'c'],
])('%j chooses %s', (conditions, ids) => {
  expect(idsOf(rowsWhere(conditions, columns, rows))).toBe(ids);
});

test.each([
  ['sise>1', '--where names "sise", which is no column; did you mean "size"?'],
  ['FORM=8-K', 'did you mean "form"?'],
  ['size', 'in quotes for the shell'],
  ['size=>1', 'one of = != < <= > >='],
  ['size>big', 'must end in a number, or a date'],
  ['form>1', 'meets "8-K", which is not plainly one number'],
  ['form=8K', 'no row meets --where form=8K; form is "8-k", "8-K", "8-K/A".'],
])('%s is refused', (condition, message) => {
  expect(() => rowsWhere([condition], columns, rows)).toThrow(message);
});

const grouped = (by, some = rows) => groupsBy(by, columns, some).map((it) => `${it.name} ${idsOf(it.rows)}`);
const sized = (sizes) => sizes.map((size) => Object.assign(['x'], { 6: size }));

test('rows are grouped by value, and are in a group for each of their items', () => {
  expect(grouped('year')).toEqual(['2020 ab', '2021 c', '(empty) d']);
  expect(grouped('month')).toEqual(['2020-01 ab', '2021-07 c', '(empty) d']);
  expect(grouped('item')).toEqual(['2.02 ac', '5.02 b', '9.01 a', '(empty) d']);
  expect(grouped('size')).toEqual(['9.5 a', '10 b', '100 c', '(empty) d']);
});

test('measurements are grouped in fifths, or as asked, and equal ones stay together', () => {
  const many = sized(Array.from({ length: 15 }, (_, at) => 14.5 - at));
  expect(grouped('size', many)).toHaveLength(5);
  expect(grouped('size', many)[4]).toBe('Q5: 12.5 to 14.5 xxx');
  expect(grouped('size:3', sized([1, 1, 1, 1, 2, 3]))).toEqual(['Q1: 1 xxxx', 'Q3: 2 to 3 xx']);
});

test('too many groups are refused, and so are quantiles of words', () => {
  const codes = sized(Array.from({ length: 60 }, (_, at) => `0${at}`));
  expect(() => grouped('size', codes)).toThrow('gives 60 groups, and the most is 50');
  expect(() => grouped('form:2')).toThrow('"8-K" is not a number');
  expect(() => grouped('size:1')).toThrow('2 to 50 quantiles');
});

test('a no-break space makes no value of its own', () => {
  expect(keyOfValue('Oil\u00a0&  Gas')).toBe(keyOfValue('oil & gas'));
});
