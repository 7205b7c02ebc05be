import { join } from 'node:path';
import { memberOf, panelOf } from '../../../core/panel/panel.ts';
import { answerOf, rosterOf, shownAnswer } from '../../../core/panel/roster.ts';
import { accountOf } from '../../../core/report/account.ts';
import { type AgentSpec, agentsOf, type ModelSpec } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { type Evidence, withEvidence } from '../../../db/results/evidence.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import { aboutPackage } from '../../runtime/package-file.ts';
import type { RunResults } from './study.ts';
import { csvChunks, jsonChunks, tableFiles, writeWhole } from './write-results.ts';

/** Anything but `NAME` or `OWNER/NAME`. */
const PLACE = /^[/~.]|\\|\/.*\/|\/.*\.gguf$/i;

const README = `A replication bundle from Tribunal. In this folder,

    tribunal evaluate --judgments judgments.csv --json

prints evaluation.json again, with no database or model. setup.json names the version to use.

judgments.csv      the agents' numbers, the baselines, the returns and the evaluation's settings
predictions.csv    a prediction and each agent's rationale for each row
evaluation.json    every figure
coefficients.json  the aggregators, and which of them made the predictions
setup.json         the models, prompts, decoding settings and budget, and the count of rows in each state
prompts/           the prompts, as --prompts and --add-agent take them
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
  const { facts, rows, study, fitted } = results;
  const { aggregator, probability_aggregator, combined_aggregator, choice } = study.evaluation;
  const { version } = aboutPackage();
  const { 'unscored.csv': _, 'positions.csv': __, ...tables } = tableFiles(results, 'csv', csvChunks);
  const earlier = study !== fitted && { earlier_fit_behind_predictions: study.aggregator };
  // Its rows are the subsample already, and `evaluate` is to print the same again.
  const { subsample, groups: _groups, ...evaluation } = study.evaluation;
  const files = {
    'texts.jsonl': lines(rows, store, ['text', 'input'], (_, read) => [read]),
    'replies.jsonl': lines(rows, store, ['replies'], (row, { replies }) =>
      row.roster.map((panelist) => {
        const { agent } = panelist;
        return {
          agent,
          replies: replies[agent] ?? [],
          judgment: shownAnswer(panelist, answerOf(row, agent)) ?? null,
        };
      }),
    ),
    ...tables,
    'evaluation.json': jsonChunks(evaluation),
    'coefficients.json': jsonChunks({
      chosen: choice?.method ?? null,
      aggregator,
      probability_aggregator,
      combined_aggregator,
      ...earlier,
    }),
    'setup.json': jsonChunks({ tribunal_version: version, ...describe(results), subsample }),
    'README.txt': [README],
  };
  await writeWhole(folder, files);
  // The built-in agents are added by name, and setup.json has their prompts.
  const prompts = rosterOf(facts.setup)
    .filter(({ kind }) => kind !== 'baseline')
    .map(({ agent }) => [`${agent}.txt`, [agentFile(memberOf(facts.setup.agents, agent))]]);
  await writeWhole(join(folder, 'prompts'), Object.fromEntries(prompts));
}

/** JSON is YAML too, so any label stays text. */
function agentFile({ prompt: { before, after }, labels, reads }: AgentSpec): string {
  const settings = Object.entries({ labels, reads }).flatMap(([key, value]) =>
    value ? `${key}: ${JSON.stringify(value)}\n` : [],
  );
  return `${settings.length > 0 ? `---\n${settings.join('')}---\n` : ''}${before}<DISCLOSURE>${after}\n`;
}

async function* lines<Part extends keyof Evidence>(
  rows: RunRow[],
  { db, setup, signal }: Store,
  parts: Part[],
  entriesOf: (row: RunRow, evidence: Pick<Evidence, Part>) => object[],
): AsyncGenerator<string> {
  let number = 0;
  for await (const [row, evidence] of withEvidence(db, setup, rows, parts)) {
    signal.throwIfAborted();
    number++;
    for (const entry of entriesOf(row, evidence))
      yield `${JSON.stringify({ row: number, id: row.id, ...entry })}\n`;
  }
}

function describe({ facts, rows }: RunResults): object {
  const { setup, terms, target, finbert, incomplete, benchmark, dictionary, period, windows } = facts;
  const { unscored_reasons: _, ...account } = accountOf(facts, rows);
  return {
    target,
    benchmark,
    dictionary,
    period,
    windows,
    complete: incomplete === null,
    ...setup,
    tokenizers: setup.tokenizers.map((each) => (each === 'estimate' ? each : withoutPlaces(each))),
    agents: panelOf(agentsOf(setup), (agent) => ({
      ...setup.agents[agent],
      model: withoutPlaces(memberOf(setup.agents, agent).model),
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
