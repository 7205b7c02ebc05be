// The three agents on the filings nearest to 1,500 tokens: embedded, and on a llama.cpp server.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { estimateTokens } from '../../core/disclosure/tokens.ts';
import { parsePrompt } from '../../core/judgment/prompt.ts';
import { PAPER_AGENTS } from '../../core/panel/panel.ts';
import { findEmbeddedAgent } from '../../workers/stages/agent/embedded-agent.ts';
import { jsonLines, scratchFolder } from '../support/cli.ts';
import { largestGap, NEVER, REAL_MODELS, testHost } from '../support/model-host.ts';
import { FILINGS, llamaCount, peer, report, rounded, timed, timedRun } from './measure.ts';

const MODEL = process.env.BENCH_AGENT ?? 'HuggingFaceTB/SmolLM2-360M-Instruct';
const COUNT = Number(process.env.BENCH_RELEASES ?? 4);
const CACHE = process.env.BENCH_CACHE ?? REAL_MODELS.cacheDir;
const PROMPTS = PAPER_AGENTS.map((agent) =>
  parsePrompt(readFileSync(new URL(`../../prompts/default/${agent}.txt`, import.meta.url), 'utf8'), agent),
);

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

async function chosenReleases() {
  const distance = ({ text }) => Math.abs(estimateTokens(text) - 1600);
  const rows = jsonLines((await timed(['inspect', FILINGS, '--json'])).stdout)
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, COUNT);
  const file = join(scratchFolder(), 'releases.jsonl');
  writeFileSync(file, rows.map((row) => JSON.stringify(row)).join('\n'));
  return { file, texts: rows.map(({ text }) => text) };
}

/** All of `tribunal run`, with the download and the first build if the cache lacks them. */
async function wholeRun(file) {
  const finbert = process.env.BENCH_FINBERT
    ? ['--finbert-model', process.env.BENCH_FINBERT]
    : ['--no-finbert'];
  const { seconds, megabytes } = await timedRun(file, '--cache-dir', CACHE, ...finbert, '--llm-model', MODEL);
  return { seconds, megabytes };
}

async function judge(texts, precision, labelOnly) {
  const host = testHost({ ...REAL_MODELS, cacheDir: CACHE, precision, device: 'auto' });
  const agent = await (await findEmbeddedAgent(host, MODEL)).prepare();
  await agent.ask({ ...PROMPTS[0], text: 'Sales rose.', labelOnly: true }, NEVER);
  const started = performance.now();
  const questions = texts.flatMap((text) => PROMPTS.map((prompt) => ({ ...prompt, text, labelOnly })));
  const answers = await Promise.all(questions.map((question) => agent.ask(question, NEVER)));
  const secondsEach = rounded((performance.now() - started) / 1000 / texts.length);
  await host.close();
  return { answers, secondsEach, precision: agent.spec.precision };
}

test('embedded agents', async () => {
  const { file, texts } = await chosenReleases();
  report('embedded agents, a whole run', { disclosures: COUNT, ...(await wholeRun(file)) });

  const { answers, secondsEach, precision } = await judge(texts, 'auto', false);
  expect(answers).toHaveLength(3 * COUNT);
  const [promptTokens, replyTokens] = ['promptTokens', 'completionTokens'].map((count) =>
    Math.round(mean(answers.map(({ replies }) => replies[0][count]))),
  );
  report('embedded agents', { precision, secondsEach, promptTokens, replyTokens });

  if (process.env.BENCH_AGENTS_PEER) {
    const [{ peer: name, seconds }] = await peer('BENCH_AGENTS_PEER', [MODEL, file, replyTokens]);
    const peerSecondsEach = rounded(seconds / COUNT);
    report('embedded agents peer', {
      peer: name,
      secondsEach: peerSecondsEach,
      ratio: rounded(peerSecondsEach / secondsEach),
    });
  }
  if (process.env.BENCH_FP32 === '0') return;

  const exact = await judge(texts, 'fp32', true);
  const gaps = answers.map((answer, at) => largestGap([answer], [exact.answers[at]]));
  report('embedded agents against fp32', {
    meanOfLargestGaps: rounded(mean(gaps)),
    largestGap: rounded(Math.max(...gaps)),
  });
});

test.runIf(process.env.BENCH_LLAMA_URL)('prompt tokens on llama.cpp', async () => {
  const url = process.env.BENCH_LLAMA_URL;
  const { file } = await chosenReleases();
  const tokens = {};
  for (const profile of ['default', 'paper']) {
    const before = await llamaCount(url, 'prompt_tokens');
    await timedRun(file, '--no-finbert', '--llm-url', url, '--profile', profile, '--rationales', 'none');
    tokens[profile] = (await llamaCount(url, 'prompt_tokens')) - before;
  }
  expect(tokens.default).toBeGreaterThan(0);
  report('prompt tokens on llama.cpp', { ...tokens, share: rounded(tokens.default / tokens.paper) });
});
