import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { formatNewYork } from '../../core/market/time.ts';
import { batchServer } from '../support/batch-server.ts';
import { filing, installation, until } from '../support/installation.ts';
import { commandsOf } from '../support/manual.ts';
import { barsFrom } from '../support/price-server.ts';

async function printedBy({ done }) {
  const { code, stdout, stderr } = await done;
  expect(code, stderr).toBe(0);
  return stdout + stderr;
}

test('the question guide runs as the manual has it', async () => {
  const { folder, start, csv } = await installation();
  symlinkSync(resolve('examples'), join(folder, 'examples'));
  const printed = [];
  for (const command of commandsOf('docs/questions.md', folder))
    printed.push(await printedBy(start(...command)));
  const [tried, labelled, , table] = printed;

  expect(tried.match(/: (absent|passing|central) /g)).toHaveLength(5);
  expect(labelled).toMatch(/2 +commonest label.*2 +supply_chain agent/s);
  const rows = csv('results', 'supply', 'judgments.csv');
  expect(rows).toHaveLength(40);
  for (const row of rows)
    expect(Number(row.supply_chain_score)).toBeCloseTo(
      row.supply_chain_p_passing / 2 + Number(row.supply_chain_p_central),
    );
  expect(table).toMatch(/supply_chain_score.*guidance_score.*Rows +│ +39/s);
});

test('the desk guide runs as the manual has it', async () => {
  const bars = barsFrom(
    '2024-01-02',
    Array.from({ length: 40 }, (_, day) => 100 + (day % 2)),
  );
  const past = bars
    .slice(0, 30)
    .map(({ date }, at) => filing(1, at, `${date.replaceAll('-', '')}161000`, { inFeed: false }));
  const prices = bars.map((bar) => ({ ...bar, open: 100.5 }));
  const { folder, start, csv, edgar } = await installation({
    store: 'embedded',
    edgar: { firms: [{ cik: 1, ticker: 'AAA' }], filings: past },
    prices: { bars: { AAA: prices, SPY: prices } },
  });
  const paid = await batchServer();
  writeFileSync(join(folder, 'firms.csv'), 'AAA\n');
  const positions = join(folder, 'signals', 'positions');
  const days = () =>
    existsSync(positions) ? readdirSync(positions).filter((name) => /^[\d-]+\.csv$/.test(name)) : [];
  const fresh = filing(1, 99, formatNewYork(Date.now()).slice(0, 19).replace(/\D/g, ''));

  const printed = [];
  let scheduler: ReturnType<typeof start>;
  for (const [args, settings] of commandsOf('docs/desk.md', folder)) {
    const isScheduler = args[0] === 'scheduler';
    if (isScheduler) edgar.filings.push(fresh);
    const started = start(args, { ...settings, TRIBUNAL_LLM_URL: paid.url });
    if (isScheduler) {
      await until(() => days().length > 0);
      scheduler = started;
    } else printed.push(await printedBy(started));
  }
  scheduler.child.kill('SIGTERM');
  await printedBy(scheduler);
  const [estimate, backfill, trained, versions, promoted, spending, review] = printed;

  expect(estimate).toMatch(/Disclosures: +30.*Cost: +about \$/s);
  expect(backfill).toContain('30 rows found = 30 scored');
  expect(paid.billed).toHaveLength(90);
  expect(trained).toContain('tribunal promote 2');
  expect(versions).toMatch(/2 +│ tradable.*1 +│ reaction/s);
  expect(promoted).toMatch(/Version 2 is in service.*No worker/s);
  expect(csv('signals', 'positions', days()[0])).toMatchObject([{ ticker: 'AAA', id: fresh.accession }]);
  expect(spending).toContain('The limit is $20.00');
  expect(review).toMatch(/Returns.*Accuracy.*Delay.*Failures.*Spending.*Shifts in the agents' labels/s);
});
