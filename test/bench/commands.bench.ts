// Each command from start to end, on the filings and a server that answers at once.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { jsonLines } from '../support/cli.ts';
import { installation } from '../support/installation.ts';
import { FILINGS, peer, report, rounded, timed } from './measure.ts';

const PRICES =
  process.env.BENCH_PRICES ?? fileURLToPath(new URL('../../examples/prices.csv', import.meta.url));

test('--help', async () => {
  const times = [];
  for (let round = 0; round < 9; round++) times.push((await timed(['--help'])).seconds);
  report('--help', { medianSeconds: times.sort((a, b) => a - b)[4] });
});

test('the commands on an embedded record', async () => {
  const { folder, start, server } = await installation({ store: 'embedded', server: { keepCalls: false } });
  const time = async (name, ...args) => {
    const { seconds, megabytes } = await timed(args, start);
    report(name, { seconds, megabytes });
  };
  const run = ['run', FILINGS, '--prices', PRICES, '--out', 'out', '--cache-dir', join(folder, 'cache')];
  await time('run', ...run);
  const calls = server.callCount;
  await time('run again', ...run);
  await time('backfill --dry-run', 'backfill', FILINGS, '--dry-run');
  await time('status', 'status');
  await time('report', 'report', 'run-1', '--out', 'again');
  await time('export', 'export', 'run-1', '--out', 'exported');
  await time('evaluate', 'evaluate', '--judgments', 'out/judgments.csv', '--json');
  await time('compare', 'compare', 'out', 'again');
  await time('train', 'train', 'run-1');
  expect(server.callCount).toBe(calls);
});

test('inspect', async () => {
  const files = readdirSync(FILINGS, { recursive: true })
    .filter((name) => /\.\w+$/.test(name))
    .map((name) => join(FILINGS, name));
  const { stdout, seconds } = await timed(['inspect', '--json', ...files]);
  expect(jsonLines(stdout).length).toBeGreaterThan(0);
  report('inspect', { files: files.length, seconds });
  if (!process.env.BENCH_PARSE_PEER) return;
  const [found] = await peer('BENCH_PARSE_PEER', files);
  report('inspect peer', { seconds: found.seconds, ratio: rounded(found.seconds / seconds) });
});
