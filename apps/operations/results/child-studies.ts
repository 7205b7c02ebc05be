import pLimit from 'p-limit';
import type pg from 'pg';
import { messageOf, rootCauseOf } from '../../../core/errors.ts';
import type { Target } from '../../../core/market/target.ts';
import type { Database } from '../../../db/database.ts';
import { listUnfitted, setFit, updateRun } from '../../../db/runs/runs.ts';
import { callOnce } from '../../../workers/child-process.ts';
import { repeat } from '../../../workers/repeat.ts';
import type { Session } from '../../runtime/connections.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';

const PROGRAM = 'apps/operations/results/child-main';
const LOOK_EVERY_MS = 500;

/** Studying a finished run is also what stores its fit, if that is due. */
export interface StudyTask {
  name: string;
  live?: boolean;
  /** A folder for the result files. */
  out?: string;
  /** Stores an aggregator for this target. */
  train?: Target;
  allRows?: boolean;
}

export interface StudyReply {
  /** Of the aggregator that `train` stored. */
  version: number | null;
  incomplete: string | null;
}

export type StudyOrder = StudyTask & { connection: pg.PoolConfig };
export type StudyInChild = (task: StudyTask) => Promise<StudyReply>;

/**
 * Studies runs in a child program, one at a time. An evaluation takes seconds of processor and much memory, and
 * here it would hold up every request and lose the workers their claims.
 */
export function childStudies(db: Database, { signal, defer }: Lifetime): StudyInChild {
  const inTurn = pLimit(1);
  const connection = connectionOf(db);
  defer(() => inTurn(() => {}));
  return (task) =>
    inTurn(() => callOnce(PROGRAM, { ...task, connection }, 'the evaluation was stopped', signal));
}

/** It goes to a child in a message, since any user of the host can read a process's arguments. */
export function connectionOf(db: Database): pg.PoolConfig {
  const { connectionString, host, port, user, password, database } = db.$client.options;
  return { connectionString, host, port, user, password, database };
}

/** For as long as the process lives, gives each run that workers finish its fit, as a waiting command would. */
export function keepFitting({ pipeline: { db, log }, lifetime }: Session, study: StudyInChild): void {
  async function fitFinished(): Promise<void> {
    for (const run of await listUnfitted(db)) {
      const { id, name, notices } = run;
      await study({ name }).catch(async (error) => {
        if (lifetime.signal.aborted) return;
        // Given up, since a fit that ran out of memory would do so again and again.
        const notice = `Fitting it failed (${messageOf(error)}); \`tribunal refit ${name}\` tries again.`;
        await updateRun(db, id, { notices: [...notices, notice] });
        await setFit(db, run, run.fit, true);
      });
    }
  }
  const stopping = new AbortController();
  const onError = (error: unknown): void =>
    log.debug({ cause: rootCauseOf(error) }, 'cannot look for runs to fit');
  const fitting = repeat(
    LOOK_EVERY_MS,
    AbortSignal.any([lifetime.signal, stopping.signal]),
    fitFinished,
    onError,
  );
  lifetime.defer(() => {
    stopping.abort();
    return fitting;
  });
}
