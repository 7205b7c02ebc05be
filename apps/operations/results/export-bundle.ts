import { join } from 'node:path';
import { AGENTS, byAgent } from '../../../core/judgment/judgment.ts';
import { accountOf } from '../../../core/report/account.ts';
import { judgmentColumns, predictionColumns } from '../../../core/report/columns.ts';
import type { ModelSpec } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { loadReadTexts, loadReplies } from '../../../db/results/evidence.ts';
import { aboutPackage } from '../../runtime/package-file.ts';
import type { GatheredRow } from './gather-rows.ts';
import type { RunResults } from './study.ts';
import { csvChunks, writeWhole } from './write-results.ts';

const ROWS_PER_PAGE = 50;
/** Anything but `NAME` or `OWNER/NAME`. */
const PLACE = /^[/~.]|\\|\/.*\/|\/.*\.gguf$/i;

const README = `A replication bundle from Tribunal. In this folder,

    tribunal evaluate --judgments judgments.csv --json

prints evaluation.json again, with no database or model. setup.json names the version to use.

judgments.csv      the agents' numbers, the baselines, the returns and the evaluation's settings
predictions.csv    a prediction and three rationales for each row
evaluation.json    every figure
coefficients.json  both aggregators, and which of them made the predictions
setup.json         the models, prompts, decoding settings and budget, and the count of rows in each state
prompts/           the prompts, as --prompts takes them
texts.jsonl        each row's cleaned text, and the input that the agents read
replies.jsonl      each agent's raw replies for each row, and the judgment that was taken from them

"row" counts the rows of the two CSV files from 1.
`;

interface Store {
  db: Queries;
  setup: string;
  signal: AbortSignal;
}

/** It is meant to be passed on, so it leaves out origins, notices and errors, which may name paths and servers. */
export async function writeBundle(folder: string, results: RunResults, store: Store): Promise<void> {
  const { facts, rows, study } = results;
  const { aggregator, probability_aggregator, choice, settings } = study.evaluation;
  const { version } = aboutPackage();
  const files = {
    'texts.jsonl': lines(rows, store, loadReadTexts, (_, read) => [{ ...read }]),
    'replies.jsonl': lines(rows, store, loadReplies, ({ judgments }, replies) =>
      AGENTS.map((agent) => ({ agent, replies: replies?.[agent], judgment: judgments[agent] })),
    ),
    'judgments.csv': csvChunks(judgmentColumns(facts.target, settings), rows),
    'predictions.csv': csvChunks(predictionColumns(facts.target, study), rows),
    'evaluation.json': json(study.evaluation),
    'coefficients.json': json({ chosen: choice?.method ?? null, aggregator, probability_aggregator }),
    'setup.json': json({ tribunal_version: version, ...describe(results) }),
    'README.txt': [README],
  };
  await writeWhole(folder, files as unknown as Record<string, Iterable<string>>);
  const prompts = AGENTS.map((agent) => {
    const { before, after } = facts.setup.agents[agent].prompt;
    return [`${agent}.txt`, [`${before}<DISCLOSURE>${after}\n`]];
  });
  await writeWhole(join(folder, 'prompts'), Object.fromEntries(prompts));
}

function json(value: unknown): string[] {
  return [`${JSON.stringify(value, null, 2)}\n`];
}

/** A page at a time, since the texts and replies together may not fit in memory. */
async function* lines<Stored>(
  rows: GatheredRow[],
  { db, setup, signal }: Store,
  load: (db: Queries, setup: string, disclosures: number[]) => Promise<Map<number, Stored>>,
  entriesOf: (row: GatheredRow, stored: Stored | undefined) => object[],
): AsyncGenerator<string> {
  for (let start = 0; start < rows.length; start += ROWS_PER_PAGE) {
    signal.throwIfAborted();
    const page = rows.slice(start, start + ROWS_PER_PAGE);
    const disclosures = page.map((row) => row.disclosure);
    const stored = await load(db, setup, disclosures);
    for (const [at, row] of page.entries()) {
      for (const entry of entriesOf(row, stored.get(row.disclosure)))
        yield `${JSON.stringify({ row: start + at + 1, id: row.id, ...entry })}\n`;
    }
  }
}

function describe({ facts, rows }: RunResults): object {
  const { setup, terms, target, finbert, incomplete, benchmark, dictionary, period } = facts;
  const { unscored_reasons: _, ...account } = accountOf(facts, rows);
  return {
    target,
    benchmark,
    dictionary,
    period,
    complete: incomplete === null,
    ...setup,
    tokenizers: setup.tokenizers.map((each) => (each === 'estimate' ? each : withoutPlaces(each))),
    agents: byAgent((agent) => ({
      ...setup.agents[agent],
      model: withoutPlaces(setup.agents[agent].model),
      request: terms?.[agent]?.settings,
    })),
    finbert: 'model' in finbert ? withoutPlaces(finbert.model) : null,
    account,
  };
}

/** llama.cpp and vLLM name a model, or its weights, by the path or address that they loaded it from. */
function withoutPlaces(model: ModelSpec): ModelSpec {
  const last = (name: string): string =>
    PLACE.test(name) ? (name.replace(/\?.*/, '').split(/[/\\]/).findLast(Boolean) ?? '') : name;
  return { ...model, name: last(model.name), revision: model.revision && last(model.revision) };
}
