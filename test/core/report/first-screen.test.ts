import { expect, test } from 'vitest';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { renderReport } from '../../../core/report/page/report.ts';
import { choiceStatement } from '../../../core/report/verdict-statements.ts';
import { openPage, seriousFindings, skipsBrowser } from '../../support/browser.ts';
import { panel, runFacts } from '../../support/judged-rows.ts';
import { simulatedAgents } from '../../support/simulated-agents.ts';

const rows = simulatedAgents({ n: 300, perDay: 2 });
const reportOf = (some) => renderReport({ facts: runFacts(), rows: some, study: evaluate(some) });

test.skipIf(skipsBrowser)(
  'one chart and one table show, and a link or printing unfolds the rest',
  async () => {
    const { page, errors } = await openPage({ viewport: { width: 1280, height: 900 } });
    await page.setContent(reportOf(rows));
    const shown = (selector) =>
      page.locator(selector).evaluateAll((all) => all.filter((each) => each.checkVisibility()).length);
    expect([await shown('svg'), await shown('table'), await shown('section')]).toEqual([1, 1, 0]);
    const { y, height } = await page.locator('header .pair').boundingBox();
    expect(y + height).toBeLessThan(900);
    expect(await seriousFindings(page)).toEqual([]);
    await page.getByRole('link', { name: 'See the details' }).click();
    await expect.poll(() => shown('section')).toBe(1);
    await page.emulateMedia({ media: 'print' });
    expect([await shown('section'), await shown('pre')]).toEqual([9, 3]);
    expect(errors).toEqual([]);
  },
);

test('an aggregator that makes one call for every row is said to', () => {
  const page = reportOf(rows.map((row) => ({ ...row, judgments: panel('+++') })));
  expect(page).toMatch(/said (up|down) for every test row/);
  expect(page.replace(/<\/?span>/g, '')).not.toContain('0.500 to 0.500');
});

test('the choice shows the decimals that decided it, and speaks only of a true tie', () => {
  const said = (method, aggregator, probability_aggregator) =>
    choiceStatement({ choice: { method, n: 60, balanced_accuracy: { aggregator, probability_aggregator } } });
  const close = said('probability_aggregator', 0.5158, 0.5162);
  expect(close).toContain("0.5158 for the paper's aggregator, 0.5162 for the probability aggregator.");
  expect(close).not.toContain('tie');
  expect(said('aggregator', 0.5, 0.5)).toContain('A tie goes to the one named first.');
});
