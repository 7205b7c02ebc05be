import { getTableColumns, type SQL, sql } from 'drizzle-orm';
import { toSnakeCase } from 'drizzle-orm/casing';
import { drizzle, type NodePgDatabase } from 'drizzle-orm/node-postgres';
import type { PgTable } from 'drizzle-orm/pg-core';
import pg from 'pg';

/** The pool, or one transaction. */
export type Queries = NodePgDatabase;
export type Database = Queries & { $client: pg.Pool };

export function openPool(config: pg.PoolConfig): pg.Pool {
  const pool = new pg.Pool({ connectionTimeoutMillis: 30_000, keepAlive: true, ...config });
  // A dropped connection fails the query that uses it. Unheard, the event would end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  return pool;
}

export function openDatabase(config: pg.PoolConfig): Database {
  // JIT compilation costs these short queries far more than it saves, and so does reading a whole table.
  // A host that freezes inside a transaction must not hold its locks for good.
  const options = '-c jit=off -c random_page_cost=1.1 -c idle_in_transaction_session_timeout=60s';
  return drizzle(openPool({ options, ...config }), { casing: 'snake_case' });
}

/** drizzle's own pooled transaction leaks its connection when `begin` fails, as it does in a restart. */
export async function inTransaction<T>(db: Database, work: (tx: Queries) => Promise<T>): Promise<T> {
  const client = await db.$client.connect();
  try {
    return await drizzle(client, { casing: 'snake_case' }).transaction(work);
  } finally {
    client.release();
  }
}

export async function rowsOf<Row>(db: Queries, query: SQL): Promise<Row[]> {
  return (await db.execute(query)).rows as Row[];
}

/**
 * Inserts the rows as one JSON parameter: drizzle's builder, with a parameter for each value, costs more than all of
 * Postgres's work. A column that only some rows give is null in the rest. `ending` says what a conflict does.
 * Postgres takes locks in the order of the rows, so where writers may meet, it begins with an `order by`.
 */
export async function insertRows<Table extends PgTable>(
  db: Queries,
  table: Table,
  rows: Table['$inferInsert'][],
  ending: SQL = sql`on conflict do nothing`,
): Promise<void> {
  if (rows.length === 0) return;
  const given = Object.entries(getTableColumns(table)).filter(([field]) =>
    rows.some((row) => (row as Record<string, unknown>)[field] !== undefined),
  );
  const names = given.map(([field]) => `"${toSnakeCase(field)}"`).join();
  // A `json` value goes as a string of JSON, in which an escaped NUL can pass.
  const raw = given.flatMap(([field, column]) => (column.getSQLType() === 'json' ? field : []));
  const withStrings = (row: Record<string, unknown>): object => ({
    ...row,
    ...Object.fromEntries(raw.map((field) => [field, JSON.stringify(row[field])])),
  });
  const sent = raw.length > 0 ? rows.map(withStrings) : rows;
  const fields = given.map(
    ([field, column]) => `"${field}" ${column.getSQLType().replace(/^json$/, 'text')}`,
  );
  const values = given.map(([field, column]) => `"${field}"::${column.getSQLType()}`).join();
  await db.execute(sql`
    insert into ${table} (${sql.raw(names)}) select ${sql.raw(values)}
    from json_to_recordset(${storableJson(sent)}) fresh(${sql.raw(fields.join())}) ${ending}`);
}

/** Postgres text can hold neither NUL nor half a character, which are all that JSON writes in these ways. */
function storableJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\u')) return json;
  return json.replace(/\\(?:\\|u0000|ud[89a-f]..)/g, (escaped) => {
    if (escaped === '\\u0000') return ' ';
    return escaped === '\\\\' ? escaped : '\ufffd';
  });
}

/** One array parameter: drizzle would otherwise spread a list into a parameter for each item. */
export function array(values: unknown[], type: 'text' | 'bigint' | 'int' | 'jsonb' | 'uuid'): SQL {
  return sql`${sql.param(values)}::${sql.raw(type)}[]`;
}

export function secondsFromNow(seconds: number): SQL {
  return sql`now() + make_interval(secs => ${seconds})`;
}

/** True when Postgres refused the values themselves, which no wait will mend. */
export function isRefusal(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return /^(21|22|23|42|54)/.test(error.code ?? '');
  return error instanceof Error && (error instanceof TypeError || isRefusal(error.cause));
}

/** A moment, as the number that `Date.now` would give. */
export function milliseconds(moment: string): SQL {
  return sql.raw(`(extract(epoch from ${moment}) * 1000)::float8`);
}
