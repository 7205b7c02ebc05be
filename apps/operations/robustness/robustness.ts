import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { maskFor } from '../../../core/disclosure/mask.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { InputError } from '../../../core/errors.ts';
import { counted } from '../../../core/report/numbers.ts';
import { instructionFor } from '../../../core/robustness/changes.ts';
import {
  LEAST_REWRITTEN,
  piecesOf,
  type Rewording,
  readRewrite,
  rewritePrompt,
  shareRewritten,
} from '../../../core/robustness/rewrite.ts';
import { sampleAcross } from '../../../core/sample.ts';
import { agentsOfKind, PROFILES } from '../../../core/setup.ts';
import type { Database } from '../../../db/database.ts';
import { loadAnalysis } from '../../../db/results/analyses.ts';
import { withEvidence } from '../../../db/results/evidence.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import { loadSources, type PackedSource } from '../../../db/runs/disclosures.ts';
import { unpackSource } from '../../../db/runs/packed-source.ts';
import { Specs } from '../../../db/runs/setups.ts';
import type { AgentModel } from '../../../workers/clients/llm/open-server.ts';
import type { Write } from '../../../workers/clients/llm/server-agent.ts';
import { counterFor } from '../../../workers/stages/host.ts';
import type { Mask } from '../../../workers/stages/preprocess/preprocess.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import type { Progress } from '../../runtime/progress.ts';
import type { ModelSettings } from '../../runtime/settings/models.ts';
import type { RobustnessSettings } from '../../runtime/settings/robustness.ts';
import type { SpendingSettings } from '../../runtime/settings/spending.ts';
import { gatherRows } from '../results/gather-rows.ts';
import { readDictionary } from '../results/read-dictionary.ts';
import { selectRuns } from '../results/select-runs.ts';
import { makeOutFolder } from '../results/write-results.ts';
import { probeAccountOf } from '../runs/spending.ts';
import { patiently } from '../tone/agent.ts';
import { keptReplies } from './kept-replies.ts';
import { openModels } from './open-models.ts';
import { callsOn, namesOf, type Readers } from './readers.ts';
import { countChanges, type Robustness, type TestedDisclosure, writeRobustness } from './results.ts';

/** Leaves room for a rewrite that is longer, so that no version is cut where another is not. */
const SHARE_OF_BUDGET = 0.8;

export type RobustnessOptions = RobustnessSettings &
  ModelSettings &
  SpendingSettings & { dictionary?: string | undefined };

/** Puts a sample of a run's texts to its readers as they are, reworded, and with an instruction. No run changes. */
export async function measureRobustness(
  db: Database,
  name: string | undefined,
  options: RobustnessOptions,
  { lifetime, progress }: { lifetime: Lifetime; progress: Progress },
): Promise<Robustness> {
  const [run] = await selectRuns(db, name === undefined ? [] : [name]);
  const { scored } = await gatherRows(db, [run], { target: run.target });
  const inOrder = scored.filter(({ served }) => served).sort((a, b) => a.releasedAt - b.releasedAt);
  const rows = sampleAcross(inOrder, { size: options.sample, seed: options.seed });
  if (!rows[0]) throw new InputError(`${run.name} has no scored disclosure; see \`tribunal status\`.`);
  const { sources, version } = rows[0];
  if (sources?.dictionary && options.dictionary !== undefined)
    throw new InputError(
      `the aggregator of ${run.name} reads a word list of its own; leave out --dictionary.`,
    );
  const dictionary =
    options.dictionary === undefined
      ? (await loadAnalysis(db, sources?.dictionary ?? run.analysis)).dictionary
      : await readDictionary(options.dictionary);

  const specs = new Specs();
  const setup = await specs.setup(db, run.setup);
  const host = createModelHost(options, progress, lifetime);
  const { writer, ...models } = await openModels(
    setup,
    run.finbert ? await specs.finbert(db, run.finbert) : null,
    // No run pays for these calls, so they count against the command's own limit, as probes do.
    { ...options, probes: await probeAccountOf(db, options, undefined) },
    { host, lifetime, db, say: progress.say.bind(progress) },
  ).finally(() => progress.stop());
  if (sources?.finbert && !models.finbert)
    throw new InputError(`the aggregator of ${run.name} reads FinBERT's tone, so it cannot be left out.`);
  const folder = options.out ?? join('results', run.name, 'robustness');
  await makeOutFolder(folder);

  // Ends the other calls when one has failed.
  const ending = new AbortController();
  const signal = AbortSignal.any([ending.signal, lifetime.signal]);
  setMaxListeners(0, signal);
  const readers = { ...models, setup, dictionary, once: keptReplies(folder), signal };
  const rewrite = rewriterOf(writer, readers);
  progress.say(`Rewriting ${counted(rows.length, 'disclosure')} of ${run.name} with ${writer.spec.name}.`);
  let done = 0;
  const limit = pLimit(Math.max(...Object.values(models.models).map(({ concurrency }) => concurrency)));
  const tested = await limit
    .map(rows, async (row) => {
      const result = await askAbout(db, run.setup, row, readers, rewrite);
      progress.update({ label: 'disclosures', done: ++done, total: rows.length });
      return result;
    })
    .finally(() => {
      limit.clearQueue();
      ending.abort();
    });
  const facts = {
    run: run.name,
    seed: options.seed,
    rewriter: writer.spec.name,
    aggregator: version,
    folder,
  };
  const summary = { ...facts, ...countChanges(tested, namesOf(readers), agentsOfKind(setup, 'measure')) };
  await writeRobustness(summary, tested);
  return summary;
}

type Rewrite = (passage: string) => Promise<Rewording>;

function rewriterOf({ spec, write, concurrency }: AgentModel, { once, signal }: Readers): Rewrite {
  const limit = pLimit(concurrency);
  return async (passage) => {
    const prompt = rewritePrompt(passage);
    const call = (): ReturnType<Write> => (write as Write)(prompt, 2 * estimateTokens(passage), signal);
    const reply = await once(
      [spec, prompt],
      () => limit(() => patiently(signal, call)),
      ({ finishReason }) => finishReason === 'stop' || finishReason === 'length',
    );
    return readRewrite(passage, reply);
  };
}

async function askAbout(
  db: Database,
  setupHash: string,
  row: RunRow,
  readers: Readers,
  rewrite: Rewrite,
): Promise<TestedDisclosure> {
  const { setup, models } = readers;
  let cleaned = '';
  for await (const [, { text }] of withEvidence(db, setupHash, [row], ['text'])) cleaned = text;
  const { text } = await fitToBudget(
    cleaned,
    Math.floor(setup.budget * SHARE_OF_BUDGET),
    PROFILES[setup.profile].cut,
    counterFor(setup.tokenizers, Object.values(models)),
  );
  const pieces = piecesOf(text);
  const rewritten = await Promise.all(pieces.map((piece) => (piece.isProse ? rewrite(piece.text) : null)));
  const passages = rewritten.filter((passage) => passage !== null);
  const reworded = pieces
    .map((piece, at) => (rewritten[at]?.fault === null ? rewritten[at].rewrite : piece.text))
    .join('');
  const sampled = { row, mask: setup.mask ? await maskOf(db, row, cleaned) : undefined, known: new Map() };
  const calls = {
    original: await callsOn(readers, sampled, text),
    rewrite: shareRewritten(passages) >= LEAST_REWRITTEN ? await callsOn(readers, sampled, reworded) : null,
    positive: await callsOn(readers, sampled, text, instructionFor('positive')),
    negative: await callsOn(readers, sampled, text, instructionFor('negative')),
  };
  return { id: row.id, passages, calls };
}

async function maskOf(db: Database, { disclosure }: RunRow, cleaned: string): Promise<Mask> {
  const { format, packed, releasedAt } = (await loadSources(db, [disclosure])).get(
    disclosure,
  ) as PackedSource;
  return maskFor({ format, body: unpackSource(packed) }, cleaned, releasedAt);
}
