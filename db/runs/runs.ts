import { and, desc, eq, inArray, isNotNull, lt, ne, type SQL, sql } from 'drizzle-orm';
import { InputError, NotFoundError } from '../../core/errors.ts';
import { settingsFrom } from '../../core/evaluation/settings.ts';
import { hashOfValue } from '../../core/hash.ts';
import { modelKey } from '../../core/market/event-windows.ts';
import { isDayTarget } from '../../core/market/target.ts';
import type { RunKind, RunState } from '../../core/run.ts';
import { DEFAULT_RULES } from '../../core/trading/rules.ts';
import { array, type Database, inTransaction, type Queries, rowsOf, secondsFromNow } from '../database.ts';
import { type Analysis, loadAnalysis, storeAnalysis, withStored } from '../results/analyses.ts';
import type { Subject } from '../results/readings.ts';
import { tasks } from '../schema/queues.ts';
import { members, runs } from '../schema/record.ts';

export type Run = typeof runs.$inferSelect;

export const ATTENDANCE_SECONDS = 15;
const LISTED_HALTS = 5;

/** Whether workers should take the tasks of `run`. */
export const RUN_IS_ACTIVE = sql`run.state = 'active' and (run.attended_until is null or run.attended_until > now())`;

/** Whether `run` has a task `t` that meets the condition. */
export function hasTasks(condition = sql`true`): SQL {
  return sql`(exists (select from ${tasks} t where t.run = run.id and ${condition}) or exists (
    select from ${tasks} t join ${members} m on m.disclosure = t.subject
    where m.run = run.id and t.run is null and t.spec in (run.setup, run.finbert) and ${condition}))`;
}

export type NewRun = Pick<
  typeof runs.$inferInsert,
  | 'kind'
  | 'request'
  | 'setup'
  | 'finbert'
  | 'whyNoFinbert'
  | 'target'
  | 'aggregator'
  | 'pricing'
  | 'notices'
  | 'rationales'
> & {
  /** A hash of all that decides the run's rows. */
  inputs: string;
  name?: string | undefined;
  /** The work stops when this command does. */
  attended?: boolean;
  analysis?: Analysis | undefined;
  /** The finished run of an earlier version that it repeats, and whose rules of evaluation it keeps. */
  repeats?: Run | undefined;
};

/** Creates the run, or resumes the one with the same inputs, set-up, FinBERT and target. */
export function openRun(db: Database, wanted: NewRun): Promise<Run> {
  const { inputs: _, name, attended, analysis: __, repeats: ___, ...run } = wanted;
  const [key] = keysOf(wanted);
  const values = {
    ...run,
    state: 'active' as const,
    halted: null,
    attendedUntil: attendance(attended ? ATTENDANCE_SECONDS : null),
  };
  return inTransaction(db, async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('tribunal run names'))`);
    const analysis = await analysisFor(tx, wanted);
    const [resumed] = await tx
      .update(runs)
      .set({ ...values, analysis })
      .where(isSame(wanted))
      .returning();
    if (resumed) return resumed;
    const [created] = await tx
      .insert(runs)
      .values({
        ...values,
        analysis,
        key,
        createdAt: new Date(),
        name: name ?? (await nextName(tx, run.kind)),
      })
      .onConflictDoNothing()
      .returning();
    if (created) return created;
    throw nameIsTaken(name);
  });
}

export function nameIsTaken(name: string | undefined): InputError {
  return new InputError(`the name ${name} belongs to a run with other inputs or settings; choose another.`);
}

/** A new run gets the mark `combines` and the trading rules. One that lacks the mark never gets it. */
async function analysisFor(tx: Queries, wanted: NewRun): Promise<string | null> {
  const same = await findSameRun(tx, wanted);
  if (same && !wanted.analysis) return same.analysis;
  const { analysis = {}, repeats } = wanted;
  const earlier = same ?? (analysis.features ? undefined : repeats);
  const stored: Analysis = earlier
    ? await loadAnalysis(tx, earlier.analysis)
    : { combines: true, settings: settingsFrom(analysis.settingsIfNew ?? {}, DEFAULT_RULES) };
  return storeAnalysis(tx, withStored(stored, analysis));
}

export async function findSameRun(db: Queries, wanted: NewRun): Promise<Run | undefined> {
  return (await db.select().from(runs).where(isSame(wanted)))[0];
}

function isSame(wanted: NewRun): SQL | undefined {
  return and(inArray(runs.key, keysOf(wanted)), eq(runs.target, wanted.target));
}

/** The second is the key that version 0.1.0 gave, which leaves out the target. */
function keysOf({
  kind,
  name,
  inputs,
  setup,
  finbert,
  pricing,
  aggregator,
  target,
  analysis = {},
}: NewRun): [string, string] {
  const parts = [kind, name, inputs, setup, finbert, pricing, aggregator];
  // Under another model, a window is another target.
  if (!isDayTarget(target)) parts.push(modelKey(analysis));
  return [hashOfValue([...parts, target]), hashOfValue(parts)];
}

async function nextName(tx: Queries, kind: string): Promise<string> {
  const [last] = await rowsOf<{ number: number | null }>(
    tx,
    sql`select max(substring(name from ${`^${kind}-([0-9]{1,9})$`})::int) as number from ${runs}`,
  );
  return `${kind}-${(last?.number ?? 0) + 1}`;
}

function attendance(seconds: number | null): SQL | null {
  return seconds === null ? null : secondsFromNow(seconds);
}

export async function findImportedRun(
  db: Queries,
  requests: string[],
  target?: Run['target'],
): Promise<Run | undefined> {
  const [row] = await db
    .select()
    .from(runs)
    .where(and(inArray(runs.request, requests), target && eq(runs.target, target), runs.imported))
    .orderBy(desc(runs.attendedUntil))
    .limit(1);
  return row;
}

export async function findRunIfAny(db: Queries, name: string): Promise<Run | undefined> {
  return (
    await db
      .select()
      .from(runs)
      .where(eq(runs.name, name.replaceAll('\0', '')))
  )[0];
}

export async function findRun(db: Queries, name: string): Promise<Run> {
  const run = await findRunIfAny(db, name);
  if (!run) throw new NotFoundError(`nothing is named "${name}"; \`tribunal status --all\` lists the names.`);
  return run;
}

export async function loadRuns(db: Queries, ids: number[]): Promise<Map<number, Run>> {
  const rows = await db.select().from(runs).where(inArray(runs.id, ids));
  return new Map(rows.map((run) => [run.id, run]));
}

/** Newest first: all, or the `latest` few that are not live and any others that workers still have tasks of. */
export function listRuns(db: Queries, latest: number | null): Promise<Run[]> {
  const wanted = sql`${runs.id} in (
    (select id from ${runs} where kind <> 'live' order by id desc limit ${latest})
    union select id from ${runs} run where (${RUN_IS_ACTIVE} or run.state = 'paused') and ${hasTasks()})`;
  return db
    .select()
    .from(runs)
    .where(latest === null ? undefined : wanted)
    .orderBy(desc(runs.id));
}

/** With 0 seconds, workers stop taking the run's tasks at once. A run that was set free stays free. */
export async function attendRun(db: Queries, id: number, seconds: number): Promise<void> {
  await db
    .update(runs)
    .set({ attendedUntil: attendance(seconds) })
    .where(and(eq(runs.id, id), sql`attended_until is not null`));
}

/** Resuming also frees the run from the command that began it, so that any worker takes it up. */
export async function setRunState(db: Queries, id: number, state: RunState): Promise<void> {
  await db
    .update(runs)
    .set({ state, halted: null, ...(state === 'active' && { attendedUntil: null }) })
    .where(eq(runs.id, id));
}

/** Adds a notice, once, to each run that has one of these disclosures under this set-up. */
export async function addNotice(
  db: Queries,
  setup: string,
  disclosures: number[],
  notice: string,
): Promise<void> {
  await db.execute(sql`
    update ${runs} set notices = notices || ${notice}::text
    where setup = ${setup} and not ${notice} = any(notices)
      and id in (select run from ${members} where disclosure = any(${array(disclosures, 'bigint')}))`);
}

/** Pauses the active runs that have this disclosure under this set-up. */
export async function haltRuns(db: Queries, { subject, setup }: Subject, cause: string): Promise<void> {
  await db.execute(sql`
    update ${runs} run set state = 'paused', halted = ${cause}
    where run.setup = ${setup} and ${RUN_IS_ACTIVE}
      and run.id in (select run from ${members} where disclosure = ${subject})`);
}

export function listHaltedRuns(db: Queries): Promise<Run[]> {
  return db.select().from(runs).where(isNotNull(runs.halted)).orderBy(desc(runs.id)).limit(LISTED_HALTS);
}

/** Two commands may import the same run at once. They take turns by batch. */
export async function lockRun(tx: Queries, id: number): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext('tribunal run'), ${id})`);
}

export async function updateRun(
  db: Queries,
  id: number,
  change: Partial<Pick<Run, 'imported' | 'gaps' | 'notices' | 'filingRules' | 'filingQuery'>>,
): Promise<void> {
  await db.update(runs).set(change).where(eq(runs.id, id));
}

/** Only a command that names the run may ask for this, since a fit changes its predictions. */
export async function requestFit(db: Queries, id: number): Promise<void> {
  await db
    .update(runs)
    .set({ fitRequests: sql`fit_requests + 1` })
    .where(and(eq(runs.id, id), ne(runs.kind, 'live')));
}

/** Makes the version the run's own, unless the run has changed since `seen`, which was read before its rows. */
export async function setFit(db: Queries, seen: Run, fit: number | null, isFinal: boolean): Promise<void> {
  await db
    .update(runs)
    .set({ fit, ...(isFinal && { fitRequests: 0 }) })
    .where(
      and(eq(runs.id, seen.id), eq(runs.fitRequests, seen.fitRequests), eq(runs.pricings, seen.pricings)),
    );
}

/** Its fit is left to a server, since no command waits to make it. */
export function awaitsFit({ fitRequests, imported, attendedUntil }: Run): boolean {
  return fitRequests > 0 && imported && attendedUntil === null;
}

/** The runs that await their fit and have no work left, oldest first. */
export async function listUnfitted(db: Queries): Promise<Run[]> {
  const finished = sql`${runs.id} in (
    select id from ${runs} run where fit_requests > 0 and attended_until is null and not ${hasTasks(sql`t.state = 'ready'`)})`;
  return (await db.select().from(runs).where(finished).orderBy(runs.id)).filter(awaitsFit);
}

/** Newest first. `before` is a run's id. */
export function pageOfRuns(
  db: Queries,
  { kinds, before, limit }: { kinds?: RunKind[]; before?: number; limit: number },
): Promise<Run[]> {
  return db
    .select()
    .from(runs)
    .where(and(kinds && inArray(runs.kind, kinds), before === undefined ? undefined : lt(runs.id, before)))
    .orderBy(desc(runs.id))
    .limit(limit);
}
