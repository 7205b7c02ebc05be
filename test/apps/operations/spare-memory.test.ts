import { expect, test } from 'vitest';
import { spareMemory } from '../../../apps/operations/results/spare-memory.ts';
import { panel, scoredRow } from '../../support/judged-rows.ts';

test('rationales that were set aside come back whole, each to its own answer', () => {
  const rows = Array.from({ length: 2001 }, (_, at) => {
    const judgments = panel('+0-');
    judgments.risk.rationale = `"Row" ${at} € \ud83d`;
    return scoredRow(0, judgments, 0, { others: { climate: { rationale: `Climate ${at}` } } });
  });
  const before = JSON.stringify(rows);
  const restore = spareMemory(rows, 2000);
  expect(JSON.stringify(rows)).not.toMatch(/Row|Climate/);
  restore();
  expect(JSON.stringify(rows) === before).toBe(true);
});
