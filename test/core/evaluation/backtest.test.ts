import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { rowFiles } from '../../../apps/operations/results/export-rows.ts';
import { evaluateFile } from '../../../apps/operations/results/read-judgments.ts';
import { writeResults } from '../../../apps/operations/results/write-results.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { settingsFrom } from '../../../core/evaluation/settings.ts';
import { BEFORE_OPEN, instantAt, NEW_YORK } from '../../../core/market/time.ts';
import { portfolioBlock } from '../../../core/report/portfolio-table.ts';
import { DEFAULT_RULES } from '../../../core/trading/rules.ts';
import { scratchFolder } from '../../support/cli.ts';
import { readCsv } from '../../support/desk.ts';
import { day, panel, runFacts, scoredRow } from '../../support/judged-rows.ts';

/** The last ten are the test rows, and five of those are odd in some way. */
const ODD = {
  41: { time: '09:24:00' },
  42: { signs: '000' },
  43: { flags: ['no_judgment'] },
  44: { form: 'earnings-call' },
  45: { time: '08:45:00.900' },
};
const rows = Array.from({ length: 50 }, (_, at) => {
  const { time = '07:00:00', signs = at % 2 ? '+++' : '---', ...more } = ODD[at] ?? {};
  const releasedAt = instantAt(day(at), time, NEW_YORK);
  return scoredRow(at, panel(signs), at % 2 ? 0.02 : -0.02, { releasedAt, ...more });
});
const studied = (...layers) => evaluate(rows, settingsFrom(...layers));
const held = ({ positions }) => positions.map(({ side, reason }) => reason ?? side).slice(0, 6);

test('the backtest trades only what the schedule could have scored, and says what it left', () => {
  const study = studied(DEFAULT_RULES);
  expect(held(study)).toEqual(['short', 'too_late', 'all_neutral', 'no_judgment', 'too_late', 'long']);
  expect(study.evaluation.portfolio.gross.total_return).toBeCloseTo(1.01 ** 6 - 1, 12);
  expect(portfolioBlock(study.evaluation).notes[1]).toMatch(
    /at 08:45 .* 4 test rows were not traded: 2 too late for the open; 1 without a judgment; 1 called neutral by every agent/,
  );
  const polled = studied({ schedule: { poll_seconds: 5 } }, DEFAULT_RULES);
  expect(polled.evaluation.portfolio).toMatchObject({ positions: 8, not_traded: { too_late: 0 } });
  expect(studied({ dead_band: 0.5 }).evaluation.portfolio).toMatchObject({ positions: 0, days_traded: 0 });
});

test('rows that are known only as before the open are said to be left out, with the way to trade them', () => {
  const vague = rows.map((row, at) => ({
    ...row,
    form: '8-K',
    releasedAt: instantAt(day(at), BEFORE_OPEN, NEW_YORK),
  }));
  const notesOf = (rules) => portfolioBlock(evaluate(vague, settingsFrom(rules)).evaluation).notes.join(' ');
  expect(notesOf(DEFAULT_RULES)).toMatch(/\(bmo\) counts as 09:29:59.* left out 10 test rows.*--poll 1/);
  expect(notesOf({ schedule: { poll_seconds: 1 } })).not.toMatch(/bmo|too late/);
  expect(studied(DEFAULT_RULES).evaluation.portfolio).not.toHaveProperty('before_open');
});

test('settings without the rules trade every row, and the rules move nothing but the portfolio', () => {
  const { portfolio, settings, ...rest } = studied({ cost_bps: 10 }).evaluation;
  expect([portfolio.positions, settings]).toEqual([10, { cost_bps: 10, model_released: {} }]);
  expect(studied(DEFAULT_RULES).evaluation).toMatchObject(rest);
});

test.each([
  [DEFAULT_RULES, 6],
  [{ dead_band: 0.001, schedule: { poll_seconds: 5 } }, 8],
  [{}, 10],
])('the judgments file of a run with %j gives its figures again', async (rules, traded) => {
  const [folder, results] = [scratchFolder(), { facts: runFacts(), rows, study: studied(rules) }];
  await writeResults(folder, results);
  writeFileSync(join(folder, 'rows.parquet'), [...rowFiles('parquet', results)['judgments.parquet']][0]);
  for (const file of ['judgments.csv', 'rows.parquet'])
    expect((await evaluateFile(join(folder, file), {})).evaluation).toEqual(results.study.evaluation);
  const positions = readCsv(join(folder, 'positions.csv'));
  expect(positions.filter(({ position }) => position !== 'no_trade')).toHaveLength(traded);
  expect(positions[0]).toMatchObject({ date: day(40), id: 'row-40', position: 'short', return: '-0.02' });
  const [{ buffer }] = rowFiles('parquet', results)['positions.parquet'];
  const [exported] = await parquetReadObjects({ file: buffer });
  expect(exported).toMatchObject({
    date: new Date(day(40)),
    cut_off: new Date(positions[0].cut_off),
    position: 'short',
    return: -0.02,
  });
});

test("a file's rules may be a spreadsheet's, but not mixed or absurd, and unknown times are counted", async () => {
  const folder = scratchFolder();
  await writeResults(folder, { facts: runFacts(), rows, study: studied(DEFAULT_RULES) });
  const original = readFileSync(join(folder, 'judgments.csv'), 'utf8');
  const edited = async (from, to, flags = {}) => {
    writeFileSync(join(folder, 'edited.csv'), original.replace(from, to));
    return (await evaluateFile(join(folder, 'edited.csv'), flags)).evaluation;
  };
  expect((await edited(/,08:45,/g, ',8:45:00 AM,')).settings).toMatchObject(DEFAULT_RULES);
  expect((await edited('', '', { preOpenAt: ['09:25'] })).portfolio.positions).toBe(8);
  await expect(edited(',08:45,', ',09:00,')).rejects.toThrow('a file has one value');
  await expect(edited(/,08:45,/g, ',10:00,')).rejects.toThrow('not a time before the open');
  expect(portfolioBlock(await edited(/-05:00/g, '')).notes[2]).toContain('time zone: 10 rows');
});
