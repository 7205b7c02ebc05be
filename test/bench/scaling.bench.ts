// How much of their servers' capacity 1, 2, 4 and 8 agent workers use.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { modelServer, releases } from '../support/desk.ts';
import { installation } from '../support/installation.ts';
import { report } from './measure.ts';

const [SLOTS, CALL_MS] = [8, 200];
const SECONDS = Number(process.env.BENCH_SECONDS ?? 60);

test.each([1, 2, 4, 8])('%i agent workers', async (count) => {
  const { folder, worker, command } = await installation({ store: 'redis' });
  const capacity = (count * SLOTS * 1000) / CALL_MS;
  const rows = releases(Math.round((capacity * SECONDS) / 3));
  writeFileSync(join(folder, 'rows.jsonl'), rows.map((row) => JSON.stringify(row)).join('\n'));
  const ends = [];
  const agents = Array.from({ length: count }, async () => {
    const slot = pLimit(SLOTS);
    const behave = () => slot(() => sleep(CALL_MS)).then(() => void ends.push(performance.now()));
    const { url } = await modelServer({ behave, keepCalls: false });
    await worker(['agent', '--llm-url', url, '--llm-concurrency', String(SLOTS)]);
  });
  await Promise.all([...agents, worker(['preprocess', 'aggregate'])]);
  expect((await command('backfill', 'rows.jsonl', '--wait')).code).toBe(0);
  expect(ends).toHaveLength(3 * rows.length);

  // From the start of the first call to the end of the last, so the ramps count too.
  const perSecond = (ends.length * 1000) / (ends.at(-1) - ends[0] + CALL_MS);
  report('scaling', {
    workers: count,
    calls: ends.length,
    perSecond: +perSecond.toFixed(1),
    ofCapacity: +(perSecond / capacity).toFixed(3),
  });
});
