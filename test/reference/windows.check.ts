import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { jsonLines } from '../support/cli.ts';
import { readCsv } from '../support/desk.ts';
import { fileOf } from '../support/input-files.ts';
import { installation } from '../support/installation.ts';

const data = (...parts) => join(process.env.REFERENCE_DATA, ...parts);
const WINDOWS = '0:1,2:20,-5:-1,2:60';

/** Ken French's factors may not be passed on, so these are made of real returns, and written as he writes his. */
function factorFile() {
  const byDate = new Map();
  let before = {};
  for (const row of readCsv(data('prices.csv'))) {
    const day = byDate.get(row.date) ?? { all: [] };
    const percent = row.ticker === before.ticker ? 100 * (row.adj_close / before.adj_close - 1) : 0;
    if (row.ticker === 'SPY') day.market = percent;
    else day.all.push(Math.max(-5, Math.min(percent, 5)));
    byDate.set(row.date, day);
    before = row;
  }
  const lines = [...byDate.keys()].sort().flatMap((date, at) => {
    const { market, all } = byDate.get(date);
    if (market === undefined || all.length < 2) return [];
    const rate = 0.01 + 0.01 * Math.sin(at / 100);
    const cells = [market - rate, all[0] - market, all.at(-1) - all[0], rate];
    return [date.replaceAll('-', ''), ...cells.map((cell) => cell.toFixed(2).padStart(8))].join();
  });
  return fileOf('factors.csv', [
    'Made for a check, from prices.',
    '',
    ',Mkt-RF,SMB,HML,RF',
    ...lines,
    '',
    'Copyright',
  ]);
}

test("the windows and controls of real calls are NumPy's, under each model, from the stored returns", async () => {
  const factors = factorFile();
  const oracle = fileURLToPath(new URL('numpy_windows.py', import.meta.url));
  const expected = JSON.parse(
    execFileSync(process.env.REFERENCE_PYTHON, [oracle, data(), factors, WINDOWS], { maxBuffer: 2 ** 26 }),
  );
  const { write, command, csv } = await installation();
  // The words play no part in a window.
  const calls = jsonLines(readFileSync(data('transcripts.jsonl'), 'utf8'));
  write(
    'calls.jsonl',
    calls.map((call) => ({ ...call, text: 'Revenue rose.' })),
  );
  const run = await command('run', 'calls.jsonl', '--prices', data('prices.csv'));
  expect(run.code, run.stderr).toBe(0);

  for (const [model, byId] of Object.entries(expected)) {
    const flags = [
      '--windows',
      WINDOWS,
      '--abnormal',
      model,
      ...(model === 'factors' ? ['--factors', factors] : []),
    ];
    const { code, stderr } = await command('report', '--out', model, ...flags);
    expect(code, stderr).toBe(0);
    const rows = csv(model, 'judgments.csv');
    let [compared, worst] = [0, 0];
    for (const row of rows)
      for (const [name, value] of Object.entries(byId[row.id])) {
        expect(row[name] === '', `${model} ${row.id} ${name}`).toBe(value === null);
        compared += Number(value !== null);
        worst = Math.max(worst, Math.abs(row[name] - value));
      }
    console.log(`${model}: ${compared} figures of ${rows.length} calls, at most ${worst} apart`);
    expect([rows.length, compared > 5 * calls.length]).toEqual([calls.length, true]);
    expect(worst).toBeLessThan(1e-6);
  }
});
