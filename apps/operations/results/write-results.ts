import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { access, constants, mkdir, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify/sync';
import type { Extras } from '../../../core/aggregator/aggregator.ts';
import { chunksOf } from '../../../core/collections.ts';
import { InputError, messageOf } from '../../../core/errors.ts';
import { rosterOf } from '../../../core/panel/roster.ts';
import { accountOf } from '../../../core/report/account.ts';
import { type Column, predictionColumns, UNSCORED_COLUMNS } from '../../../core/report/columns.ts';
import { allJudgmentColumns, ownColumns } from '../../../core/report/own-columns.ts';
import type { Results } from '../../../core/report/page/report.ts';
import { BACKTEST_COLUMNS, inFileOrder } from '../../../core/report/position-columns.ts';
import { printable } from '../../../core/report/printable.ts';

const ROWS_PER_CHUNK = 100;

/** A file's content. */
export type Chunks = Iterable<string | Uint8Array>;

const CSV = {
  escape_formulas: true,
  // Some spreadsheets also split on these, and what follows one must not begin a cell.
  quoted_match: /[;\t]/,
  cast: { string: csvText },
};

/** A negative number in a user's own column is no formula, and must stay as it was written. */
function csvText(text: string): string | { value: string; escape_formulas: false } {
  return /^[-+](?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?$/i.test(text)
    ? { value: text, escape_formulas: false }
    : printable(text);
}

/** Rows are written in the order given. */
export async function writeResults(outDir: string, results: Results): Promise<void> {
  // Not at the top: it brings the charting library, which most commands that import this never need.
  const { renderReport } = await import('../../../core/report/page/report.ts');
  await writeWhole(outDir, {
    ...tableFiles(results, 'csv', csvChunks),
    'evaluation.json': jsonChunks(evaluationOf(results)),
    'report.html': [renderReport(results)],
  }).catch(refuseFolder(outDir));
}

export function makeOutFolder(folder: string): Promise<void> {
  return mkdir(folder, { recursive: true })
    .then(() => access(folder, constants.W_OK))
    .catch(refuseFolder(resolve(folder)));
}

/** Names the system's refusal to write, and passes any other error on. */
export function refuseFolder(out: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new InputError(`cannot write to ${out} (${messageOf(error)}); fix that or choose another --out.`);
  };
}

type TableWriter = <Row>(columns: Column<Row>[], rows: Row[]) => Chunks;

/** The tables of rows, by their files' names. */
export function tableFiles(
  { facts: { target, setup, unscored }, rows, study, extras }: Results & { extras?: (Extras | undefined)[] },
  extension: string,
  write: TableWriter,
): Record<string, Chunks> {
  const roster = rosterOf(setup);
  const columns = allJudgmentColumns(target, study.evaluation.settings, roster, rows, extras);
  const travelling = [...columns.filter(([name]) => name === 'cik'), ...ownColumns(rows, roster)];
  return {
    [`predictions.${extension}`]: write(
      [...predictionColumns(target, study, roster, rows), ...travelling],
      rows,
    ),
    [`judgments.${extension}`]: write(columns, rows),
    [`unscored.${extension}`]: write(UNSCORED_COLUMNS, unscored),
    [`positions.${extension}`]: write(BACKTEST_COLUMNS, inFileOrder(study.positions)),
  };
}

/** No file is replaced until all of them have been written whole, and then in the order given. */
export async function writeWhole(
  folder: string,
  chunksByName: Record<string, Chunks | AsyncIterable<string>>,
): Promise<void> {
  const files = Object.entries(chunksByName).map(([name, chunks]) => ({
    chunks,
    path: join(folder, name),
    draft: join(folder, `.${name}.${randomUUID()}`),
  }));
  try {
    await mkdir(folder, { recursive: true });
    for (const { chunks, draft } of files) await pipeline(chunks, createWriteStream(draft, { flush: true }));
    for (const { draft, path } of files) await rename(draft, path);
  } catch (error) {
    await Promise.allSettled(files.map(({ draft }) => rm(draft, { force: true })));
    throw error;
  }
}

export function* csvChunks<Row>(columns: Column<Row>[], rows: Row[]): Generator<string> {
  yield stringify([columns.map(([name]) => name)], CSV);
  for (const chunk of chunksOf(rows, ROWS_PER_CHUNK)) {
    const records = chunk.map((row) => columns.map(([, cell]) => cell(row)));
    yield stringify(records, CSV);
  }
}

export function jsonChunks(value: unknown): string[] {
  return [`${JSON.stringify(value, null, 2)}\n`];
}

function evaluationOf({ facts, rows, study, drift }: Results): object {
  const { target, incomplete, notices, finbert, setup, benchmark = null, dictionary = null } = facts;
  return {
    target,
    masked: setup.mask !== undefined,
    benchmark,
    dictionary,
    incomplete,
    notices,
    finbert_model: 'model' in finbert ? finbert.model.name : null,
    account: accountOf(facts, rows),
    ...study.evaluation,
    windows: facts.windows,
    drift,
  };
}
