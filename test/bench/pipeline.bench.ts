// `run` on distinct texts of 20,000 characters against a server that answers at once, with everything stored.
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { expect, onTestFinished, test } from 'vitest';
import { releases } from '../support/desk.ts';
import { installation } from '../support/installation.ts';
import { completion } from '../support/model-server.ts';
import { seeded } from '../support/simulated-agents.ts';
import { peer, report, sentenceWriter, timed } from './measure.ts';

const ROWS = Number(process.env.BENCH_ROWS ?? 18_420);

function* lines() {
  const [sentence, { uniform }] = [sentenceWriter(), seeded(2)];
  const paragraphs = Array.from({ length: 5000 }, () => Array.from({ length: 4 }, sentence).join(' '));
  for (const row of releases(ROWS)) {
    let { text } = row;
    while (text.length < 20_000) text += `\n\n${paragraphs[Math.floor(uniform() * paragraphs.length)]}`;
    yield `${JSON.stringify({ ...row, text: text.slice(0, 20_000) })}\n`;
  }
}

/** It does not parse its requests, so that it leaves the cores to what is being timed. */
async function instantServer() {
  const replies = ['positive', 'neutral', 'negative'].map((label) =>
    JSON.stringify(completion({ label, promptTokens: 5100 })),
  );
  const state = { calls: 0 };
  const answer = ({ url }, response) => {
    response.setHeader('content-type', 'application/json');
    if (url === '/v1/chat/completions') response.end(replies[state.calls++ % replies.length]);
    else if (url === '/v1/models') response.end('{"data": [{"id": "instant"}]}');
    else response.writeHead(404).end();
  };
  const server = createServer((request, response) =>
    request.resume().on('end', () => answer(request, response)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}/v1` });
}

async function site(store) {
  const { folder, start } = await installation({ store });
  const rows = join(folder, 'rows.jsonl');
  await pipeline(lines(), createWriteStream(rows, { flush: true }));
  return { rows, start, server: await instantServer() };
}

test.each(['redis', 'embedded'])('the pipeline on %s', async (store) => {
  const { rows, start, server } = await site(store);
  const { seconds, megabytes } = await timed(['run', rows, '--llm-url', server.url], start);
  const probes = server.calls - 3 * ROWS;
  expect(probes).toBeGreaterThanOrEqual(0);
  expect(probes).toBeLessThan(10);
  report(`pipeline on ${store}`, { seconds, callsPerSecond: Math.round((3 * ROWS) / seconds), megabytes });
});

test.runIf(process.env.BENCH_CALLS_PEER)('the peer', async () => {
  const { rows, server } = await site('embedded');
  const [{ seconds }] = await peer('BENCH_CALLS_PEER', [server.url, 'instant', rows]);
  expect(server.calls).toBe(3 * ROWS);
  report('pipeline peer', { seconds, callsPerSecond: Math.round(server.calls / seconds) });
});
