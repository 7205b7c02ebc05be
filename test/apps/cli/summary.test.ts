import { expect, test, vi } from 'vitest';
import { closingSummary, readableEvaluation } from '../../../apps/cli/print/results.ts';
import { TerminalProgress } from '../../../apps/cli/progress.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { panel, runFacts, scoredRow, simulatedRows } from '../../support/judged-rows.ts';

const summaryOf = (rows, form = {}, facts = runFacts()) =>
  closingSummary({ name: 'mine', out: '/results', results: { facts, rows, study: evaluate(rows) } }, form);
const screenLines = (text) =>
  text.split('\n').reduce((sum, line) => sum + Math.ceil(line.length / 100 || 1), 0);

test('the summary fits a screen, and --tables adds the tables and the whole account', () => {
  const rows = simulatedRows(150);
  const summary = summaryOf(rows);
  expect(summary).toMatch(/^No verdict\..*150 rows found.*Name: +mine.*\nNext, open the report/s);
  expect(summary).not.toMatch(/Table 1|No text was cut/);
  for (const text of [summary, readableEvaluation(evaluate(rows).evaluation, {})])
    expect(screenLines(text)).toBeLessThanOrEqual(24);
  expect(summaryOf(rows, { tables: true })).toMatch(/Table 1.*Table 3.*No verdict.*No text was cut/s);
});

test('the short summary keeps every warning', () => {
  const judgments = panel('+0-');
  judgments.guidance.confidenceSource = 'violation';
  const rows = [scoredRow(0, judgments, null, { flags: ['no_judgment'], tokensCut: 500 })];
  const unscored = [{ id: 'w', origin: 'b.txt', state: 'failed', problem: 'too large' }];
  const facts = runFacts({ unscored, incomplete: 'it was stopped.', notices: ['A pilot.'] });
  const [short, whole] = [{}, { json: true }].map((form) => summaryOf(rows, form, facts));
  expect(short).toBe(whole);
  expect(short).toMatch(/A pilot.*too large.*1 had no usable reply.*did not see.*it was stopped/s);
});

test('agents that always give one label are named, together where they agree', () => {
  const rows = Array.from({ length: 10 }, (_, at) => scoredRow(at, panel('++-'), null));
  expect(summaryOf(rows)).toContain(
    'The performance and guidance agents said "positive" for 10 of 10 disclosures, so their labels say little.\n' +
      'The risk agent said "negative" for 10 of 10 disclosures, so its label says little.\n',
  );
  expect(summaryOf(rows.slice(1))).not.toContain('little');
});

test.each([2, 10, 40])('%i rows print no column of n/a', (n) => {
  const printed = readableEvaluation(evaluate(simulatedRows(n)).evaluation, { tables: true });
  for (const table of printed.split('\n\n').filter((block) => block.includes('├'))) {
    const rows = table
      .split('├')[1]
      .split('\n')
      .filter((line) => line.startsWith('│'))
      .map((line) => line.split('│'));
    expect(
      rows[0].filter((_, at) => rows.every((row) => row[at].trim() === 'n/a')),
      table,
    ).toEqual([]);
  }
  expect(printed).toContain('No verdict');
  if (n === 2) expect(printed).not.toMatch(/n\/a|Table 1/);
});

test('piped progress moves within one large file', ({ onTestFinished }) => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const now = vi.spyOn(Date, 'now');
  onTestFinished(() => vi.restoreAllMocks());
  const progress = new TerminalProgress();
  for (const [seconds, rows, done] of [
    [0, 0, 0],
    [1, 20, 0],
    [11, 400, 0],
    [12, 450, 9000],
  ]) {
    now.mockReturnValue(1000 * seconds);
    progress.update({ label: 'imported', done, total: 9000, unit: 'bytes', rows });
  }
  expect(write.mock.calls.flat()).toEqual([
    'imported: 0 B of 9 kB\n',
    'imported: 400 rows so far, from 9 kB\n',
    'imported: 450 rows, 9 kB of 9 kB\n',
  ]);
});
