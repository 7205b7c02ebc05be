import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, OutageError, Postponed } from '../../../core/errors.ts';
import type { MayBegin } from '../../../core/judgment/judgment.ts';
import type { Terms } from '../../../core/judgment/terms.ts';
import {
  atDailyLimit,
  type Billed,
  exactDollars,
  NOT_BILLED,
  type Shortfall,
} from '../../../core/spending.ts';
import { type Database, isRefusal } from '../../../db/database.ts';
import {
  type Permission,
  type PlannedCall,
  reserveCalls,
  settleReservations,
} from '../../../db/spending/reservations.ts';
import { batched } from '../../batched.ts';
import { retrying } from '../../repeat.ts';
import { billedFor, billedForFailure, mostTokensOf } from './billing.ts';

const GATHER_MS = 100;
const ASK_AGAIN_MS = { database: 1000, calls: 100 };
const AWAIT_BATCHES_SECONDS = 60;

/** A limit, or a record that is down, holds a call back. The work waits as in an outage, though nothing is wrong with the server. */
export class HeldBack extends OutageError {}

/** A command's probes come before its run exists. They are kept under `meter`, and may cost `limit` dollars. */
export interface ProbeAccount {
  meter: string;
  limit: number | undefined;
}

interface MeteredCall {
  settings: Terms['settings'];
  prompt: string;
  seconds: number;
  signal: AbortSignal;
  isProbe: boolean;
  /** Only a task's question has one. */
  mayBegin: MayBegin | undefined;
}

/** Stands around every call to one model on a server: it reserves the worst case, and then records what was billed. */
export class Meter {
  readonly id: string;
  private readonly closing = new AbortController();
  private readonly settling = new Set<Promise<unknown>>();
  private readonly reserve: (calls: PlannedCall[]) => Promise<Permission[]>;
  private readonly record: (rows: (Billed & { id: string })[]) => Promise<unknown>;
  /** A probe in the middle of the work is charged as this task is. */
  latestTask: number | null = null;

  constructor(
    readonly db: Database,
    private readonly model: string,
    probes?: ProbeAccount,
  ) {
    this.id = probes?.meter ?? randomUUID();
    const payer = { meter: this.id, model, probeLimit: probes?.limit };
    this.reserve = batched((calls) => reserveCalls(db, payer, calls));
    const waitAfter = (error: unknown): number | undefined =>
      isRefusal(error) ? undefined : ASK_AGAIN_MS.database;
    this.record = batched(
      (rows) => retrying(this.closing.signal, () => settleReservations(db, rows), waitAfter).then(() => []),
      { gatherMs: GATHER_MS },
    );
  }

  async spend(call: MeteredCall, send: () => Promise<unknown>): Promise<unknown> {
    const { settings, prompt, seconds, signal, isProbe, mayBegin } = call;
    const most = mostTokensOf(settings, prompt, isProbe);
    const id = randomUUID();
    let isReserved = false;
    let billed = NOT_BILLED;
    try {
      while (!isReserved) {
        const permission = await this.askPermission({ ...most, id, seconds }, mayBegin, () => {
          isReserved = true;
        });
        if (typeof permission === 'object') await this.waitOrRefuse(permission, signal);
      }
      signal.throwIfAborted();
      const reply = await send().catch((error: unknown) => {
        billed = billedForFailure(error, most);
        throw error;
      });
      billed = billedFor(reply, most, prompt);
      return reply;
    } finally {
      // No question waits for this. A probe does, so that it is in the ledger when its run opens.
      const settled = isReserved && this.settle(id, billed);
      if (isProbe) await Promise.race([settled, sleep(ASK_AGAIN_MS.database, null, { ref: false })]);
    }
  }

  /** What cannot be recorded now stays reserved, and so counts at its worst. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.settling);
  }

  /** `onReserved` is told at once, since `mayBegin` may still call the work off. */
  private async askPermission(
    call: Omit<PlannedCall, 'task' | 'worker'>,
    mayBegin: MayBegin | undefined,
    onReserved: () => void,
  ): Promise<Permission> {
    let permission = 'unwanted' as Permission;
    const ask = async (claim: Pick<PlannedCall, 'task' | 'worker'>): Promise<boolean> => {
      [permission] = (await this.reserve([{ ...call, ...claim }])) as [Permission];
      if (permission === 'granted') onReserved();
      return permission !== 'unwanted';
    };
    if (mayBegin) await mayBegin(ask);
    else
      await ask({ task: this.latestTask, worker: null }).catch((cause: unknown) => {
        throw new HeldBack('the database, which holds the ledger, does not answer.', { cause });
      });
    return permission;
  }

  /** Calls in flight mostly cost less than was reserved, so it is worth waiting for them. */
  private async waitOrRefuse(shortfall: Shortfall, signal: AbortSignal): Promise<void> {
    if (shortfall.awaits === 'calls') return sleep(ASK_AGAIN_MS.calls, undefined, { signal });
    if (shortfall.of === 'run') throw new Postponed(shortfall.awaits ? AWAIT_BATCHES_SECONDS : 0);
    if (shortfall.of !== 'probes') throw new HeldBack(atDailyLimit(shortfall, this.model));
    // The task that this probe served has just ended, and the next will have its run pay.
    if (this.latestTask !== null) throw new Postponed();
    throw new InputError(
      `the calls to ${this.model} could cost more than the ${exactDollars(shortfall.limit)} that the limit leaves; give a higher --max-cost.`,
    );
  }

  private settle(id: string, billed: Billed): Promise<unknown> {
    const settled: Promise<unknown> = this.record([{ id, ...billed }])
      .catch(() => {})
      .then(() => this.settling.delete(settled));
    this.settling.add(settled);
    return settled;
  }
}
