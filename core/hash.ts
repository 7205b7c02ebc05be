import { createHash } from 'node:crypto';
import { isRecord } from './collections.ts';

/** 128 bits of SHA-256: short enough for keys and queue names, and far from any collision. */
export function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** Ignores the order of keys, which Postgres does not keep in a `jsonb` value. */
export function hashOfValue(value: unknown): string {
  return hashOf(JSON.stringify(value, (_, item: unknown) => (isRecord(item) ? withSortedKeys(item) : item)));
}

function withSortedKeys(record: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1)));
}
