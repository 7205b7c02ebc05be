import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { installation } from '../support/installation.ts';
import { startLlama } from './llama.ts';

test('ten questions take at most 1.4 times the prompt tokens of one', async () => {
  const { url } = await startLlama(2048);
  const site = await installation();
  const text = Array.from({ length: 80 }, (_, n) => `Sales of product ${n} rose ${n + 3} percent.`).join(
    '\n',
  );
  site.write('one.jsonl', [{ id: 'one', ticker: 'ZZQA', released_at: '2024-05-02T07:00:00-04:00', text }]);
  const topics = [
    'climate',
    'debt',
    'tariffs',
    'hiring',
    'pricing',
    'software',
    'exports',
    'rivals',
    'taxes',
  ];
  for (const topic of topics) {
    const file = `---\nlabels: [absent, passing, central]\n---\nHow large a part do ${topic} play?`;
    writeFileSync(join(site.folder, `${topic}.txt`), file);
  }
  const panel = [
    '--drop-agent',
    'performance,guidance',
    ...topics.flatMap((topic) => ['--add-agent', `${topic}.txt`]),
  ];
  await site.worker(['all', '--llm-url', `${url}/v1`]);
  const flags = ['--name', 'ten', '--rationales', 'none', '--llm-url', `${url}/v1`];
  const { code, stderr } = await site.command('backfill', 'one.jsonl', ...flags, ...panel);
  expect(code, stderr).toBe(0);
  const answers = () => site.database.query('select replies, probabilities from tribunal.answers');
  await vi.waitUntil(async () => (await answers()).length === 10, { timeout: 300_000, interval: 500 });

  const replies = (await answers()).flatMap((answer) => answer.replies);
  const one = Math.min(...replies.map(({ promptTokens }) => promptTokens));
  const ten = replies.reduce((sum, { promptTokens, cachedTokens }) => sum + promptTokens - cachedTokens, 0);
  console.log(`One question takes ${one} prompt tokens, and ten take ${ten}.`);
  expect(ten).toBeGreaterThan(one);
  expect(ten / one).toBeLessThanOrEqual(1.4);
});
