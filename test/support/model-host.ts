import { setMaxListeners } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { proseSentences } from '../../core/disclosure/sentences.ts';
import { ModelHost } from '../../workers/inference/model-host.ts';
import { findFinbert } from '../../workers/stages/finbert/finbert.ts';
import { scoreTones } from '../../workers/stages/finbert/stage.ts';
import { scratchFolder } from './cli.ts';

export const NEVER = new AbortController().signal;
setMaxListeners(0, NEVER);
export const SMALL_CHAT_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';

/** Real models are downloaded once, to a folder that outlives the tests. */
export const REAL_MODELS = {
  cacheDir: join(process.env.REFERENCE_SCRATCH ?? tmpdir(), 'tribunal-test-models'),
  hub: { endpoint: process.env.HF_ENDPOINT ?? 'https://huggingface.co', token: undefined, offline: false },
};

/** A host that closes when the current test ends. By default it is offline, with an empty cache. */
export function testHost(options = {}) {
  const said = [];
  const steps = [];
  const host = new ModelHost({
    cacheDir: options.cacheDir ?? scratchFolder(),
    hub: { endpoint: 'http://127.0.0.1', token: undefined, offline: true },
    precision: 'fp32',
    device: 'cpu',
    onProgress: (step) => steps.push(step),
    say: (line) => said.push(line),
    signal: NEVER,
    ...options,
  });
  onTestFinished(() => host.close());
  return Object.assign(host, { said, steps });
}

export async function preparedFinbert(folder, options) {
  return (await findFinbert(testHost(options), folder)).prepare();
}

export async function scoreText(finbert, text) {
  const sentences = proseSentences(text);
  const { tone, fresh } = await scoreTones(finbert, { sentences, parts: [], known: new Map() }, NEVER);
  return { ...tone, sentences: sentences.flatMap((sentence) => fresh.get(sentence)) };
}

export function questionsAbout(text) {
  return ['Results?', 'Outlook?', 'Risks?'].map((lens) => ({
    before: 'Judge this: ',
    text,
    after: ` ${lens}`,
  }));
}

/** The largest difference between the `probabilities` of two lists. With Math.log as `scale`, it compares ratios. */
export function largestGap(ours, theirs, scale = Number) {
  if (ours.length === 0 || ours.length !== theirs.length) throw new Error('The lists do not pair up.');
  return Math.max(
    ...ours.flatMap(({ probabilities }, at) =>
      Object.entries(theirs[at].probabilities).map(([label, value]) =>
        Math.abs(scale(probabilities[label]) - scale(value)),
      ),
    ),
  );
}
