// Peak memory of `inspect` for each number of disclosures.
// Usage: node test/bench/read-memory.js [jsonl|csv] [COUNT...], after `npm run build`.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../../dist/apps/cli/main.js', import.meta.url));
const REPORT_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;
const [format = 'jsonl', ...given] = process.argv.slice(2);
const counts = given.length > 0 ? given.map(Number) : [20_000, 200_000];

function lineOf(index) {
  const row = {
    id: `release-${index}`,
    ticker: `T${index % 500}`,
    released_at: new Date(Date.UTC(2015, 0, 1) + index * 1_000_000).toISOString(),
    text: `Revenue rose to $${index} million as demand held up, and the outlook for the year is unchanged. `.repeat(
      10,
    ),
  };
  const cells = Object.values(row).map((cell) => `"${cell}"`);
  return `${format === 'csv' ? cells.join() : JSON.stringify(row)}\n`;
}

function measure(path, count) {
  const start = performance.now();
  const { stderr } = spawnSync(
    process.execPath,
    ['--import', REPORT_USAGE, MAIN, 'inspect', path, '--json'],
    {
      stdio: ['ignore', 'ignore', 'pipe'],
      encoding: 'utf8',
    },
  );
  if (!stderr.includes(`Read ${count.toLocaleString('en-US')} disclosures.`)) throw new Error(stderr);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
  console.log(
    JSON.stringify({
      format,
      disclosures: count,
      file_mb: Math.round(statSync(path).size / 1e6),
      seconds: Number(((performance.now() - start) / 1e3).toFixed(1)),
      cpu_seconds: Number(((userCPUTime + systemCPUTime) / 1e6).toFixed(1)),
      peak_mb: Math.round(maxRSS / 1024),
    }),
  );
}

const folder = mkdtempSync(join(tmpdir(), 'tribunal-bench-'));
try {
  for (const count of counts) {
    const path = join(folder, `${count}.${format}`);
    if (format === 'csv') appendFileSync(path, 'id,ticker,released_at,text\n');
    for (let first = 0; first < count; first += 1000) {
      const lines = Array.from({ length: Math.min(1000, count - first) }, (_, at) => lineOf(first + at));
      appendFileSync(path, lines.join(''));
    }
    measure(path, count);
  }
} finally {
  rmSync(folder, { recursive: true });
}
