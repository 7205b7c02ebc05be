export const API_PATH = '/api';
export const BOARD_PATH = '/queues';

/** Empty values are left out. */
export function pathWith(path: string, query: Record<string, string | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function runPath(name: string): string {
  return `/runs/${encodeURIComponent(name)}`;
}

export function firmPath(ticker: string): string {
  return `/firms/${encodeURIComponent(ticker)}`;
}

export function disclosurePath({ run, position }: { run: string; position: number }): string {
  return `${runPath(run)}/${position}`;
}
