import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { onTestFinished } from 'vitest';
import { scratchFolder, startForTest } from './cli.ts';
import { startModelServer } from './model-server.ts';
import { freshDatabase } from './stores.ts';

export function releases(count, from = 0) {
  return Array.from({ length: count }, (_, index) => ({
    id: `release-${from + index}`,
    ticker: 'ZZQA',
    released_at: '2024-05-02T07:00:00-04:00',
    text: `Release number ${from + index}. Revenue rose and costs fell.`,
  }));
}

export const SMALL_HEAP = '--max-old-space-size=160';

/** A row of 9 MB, which cannot be cleaned within `SMALL_HEAP`. */
export function hugeTable() {
  const cells = Array.from({ length: 290_000 }, (_, n) => `<tr><td>a<td>${n}<td>b<td>c`);
  return {
    ...releases(1)[0],
    id: 'huge-table',
    text: `<html><body><table>${cells.join('')}</table></body></html>`,
  };
}

/** The rows a week apart from the date `first`, each with a return of its own. */
export function withWeeklyReturns(rows, first, returnOf = (at) => (at % 3 ? 0.01 : -0.01)) {
  return rows.map((row, at) => {
    const date = new Date(Date.parse(first) + at * 7 * 86_400_000).toISOString().slice(0, 10);
    return { ...row, released_at: `${date}T07:00:00-05:00`, return_date: date, return: returnOf(at) };
  });
}

export async function modelServer(options) {
  const server = await startModelServer(options);
  onTestFinished(() => server.close());
  return server;
}

export function parseCsv(text) {
  return Papa.parse(text, { header: true, skipEmptyLines: true }).data;
}

export function readCsv(path) {
  return parseCsv(readFileSync(path, 'utf8'));
}

/** A user's set-up: a folder, a database, a model server and one input file, with `run` aimed at them. */
export async function desk({ rows = releases(3), server: serverOptions, env = {}, embedded = false } = {}) {
  const folder = scratchFolder();
  const server = await modelServer(serverOptions);
  const database = embedded ? null : await freshDatabase();
  const input = join(folder, 'releases.jsonl');
  const out = join(folder, 'out');
  const write = (next) => writeFileSync(input, next.map((row) => JSON.stringify(row)).join('\n'));
  write(rows);
  const start = (...flags) => {
    const finbert = flags.includes('--finbert-model') ? [] : ['--no-finbert'];
    const args = ['run', input, '--out', out, '--data-dir', join(folder, 'data'), '--llm-url', server.url];
    return startForTest([...args, ...finbert, ...flags], {
      env: { ...(database && { DATABASE_URL: database.url }), ...env },
      cwd: folder,
    });
  };
  return {
    folder,
    server,
    database,
    write,
    start,
    run: (...flags) => start(...flags).done,
    csv: (name) => readCsv(join(out, name)),
    file: (name) => readFileSync(join(out, name), 'utf8'),
  };
}
