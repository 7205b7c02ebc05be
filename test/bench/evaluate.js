// Times `tribunal evaluate` on simulated judgments with every column: probabilities, three targets, benchmarks.
//   node test/bench/evaluate.js [ROWS...]        (default: 18420 200000). Build first.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { byAgent, LABELS } from '../../dist/core/judgment/judgment.js';
import { nextTradingDay } from '../../dist/core/market/calendar.js';
import { judgmentColumns } from '../../dist/core/report/columns.js';

const CLI = fileURLToPath(new URL('../../dist/apps/cli/main.js', import.meta.url));
const TRADING_DAYS = 1760;
const REPORT_USAGE =
  "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";

const generator = mersenne(1);
const noise = () => uniformFloat64(generator) - uniformFloat64(generator);

function judgmentOf(signal) {
  const weights = [signal + noise(), noise(), noise() - signal].map((logit) => Math.exp(2 * logit));
  const [positive, neutral, negative] = weights.map(
    (weight) => weight / (weights[0] + weights[1] + weights[2]),
  );
  return {
    label: LABELS[weights.indexOf(Math.max(...weights))],
    confidence: Math.max(positive, neutral, negative),
    confidenceSource: 'logprobs',
    probabilities: { positive, neutral, negative },
  };
}

function rowOn(date, at) {
  const signal = noise() / 2;
  const outcome = () => ({ date, value: (signal + noise()) / 20, benchmark: noise() / 50, reason: null });
  const outcomes = { reaction: outcome(), following: outcome(), tradable: outcome() };
  return {
    id: `row-${at}`,
    ticker: `T${at % 500}`,
    releasedAt: Date.parse(`${date}T12:00:00Z`),
    items: [],
    flags: [],
    returnDate: date,
    return: outcomes.reaction.value,
    outcomes,
    judgments: byAgent(() => judgmentOf(signal)),
    finbertLabel: judgmentOf(signal).label,
    dictionaryTone: noise(),
  };
}

function writeJudgments(path, n) {
  const columns = judgmentColumns('reaction', { cost_bps: 10, model_released: byAgent(() => '2024-03-01') });
  writeFileSync(path, `${columns.map(([name]) => name)}\n`);
  for (let day = 1, date = '2018-01-02', at = 0; at < n; day++, date = nextTradingDay(date)) {
    let lines = '';
    for (; at < (n * day) / TRADING_DAYS; at++) {
      const row = rowOn(date, at);
      lines += `${columns.map(([, cell]) => cell(row, at))}\n`;
    }
    appendFileSync(path, lines);
  }
}

const folder = mkdtempSync(join(tmpdir(), 'tribunal-bench-'));
const results = {};
try {
  for (const n of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [18_420, 200_000]) {
    const path = join(folder, 'judgments.csv');
    writeJudgments(path, n);
    const started = performance.now();
    const command = ['--import', REPORT_USAGE, CLI, 'evaluate', '--judgments', path, '--json'];
    const { status, stdout, stderr } = spawnSync(process.execPath, command, { encoding: 'utf8' });
    const seconds = (performance.now() - started) / 1000;
    if (status !== 0) throw new Error(stderr);
    const { rows, portfolio } = JSON.parse(stdout);
    if (rows.labelled !== n || !portfolio) throw new Error('the evaluation is not a full one');
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1));
    results[`${n} rows`] = {
      'wall seconds': +seconds.toFixed(1),
      'CPU seconds': +((userCPUTime + systemCPUTime) / 1e6).toFixed(1),
      'peak MB': Math.round((maxRSS * 1024) / 1e6),
    };
  }
} finally {
  rmSync(folder, { recursive: true });
}
console.table(results);
