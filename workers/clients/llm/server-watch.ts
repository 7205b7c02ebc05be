import { LRUCache } from 'lru-cache';
import { InputError, OutageError, Postponed, UnusableReplyError } from '../../../core/errors.ts';
import { hashOf } from '../../../core/hash.ts';
import { abortable } from '../../abortable.ts';
import { SharedLock } from '../../shared-lock.ts';
import { HeldBack } from './meter.ts';
import { RequestFailure } from './request-failure.ts';

/** A server can restart unseen only while it has no request of ours, and loading a model takes longer than this. */
const UNWATCHED_MS = 1000;
const LONG_UNWATCHED_MS = 600_000;
/** How often a text was with the server as it went down, before it is asked alone, and before it is blamed. */
const CRASHES = { askAlone: 2, blame: 5 };
/** So many texts failing in a row are an outage, though probes pass. After a while they get their tries all the same. */
const WAVE = { texts: 10, mostMs: 900_000 };
/** A text that is over the quota so often in a row gets a probe of its length each time, and is blamed if all pass. */
const REFUSALS = { probe: 3, blame: 12 };
/** A count of tokens is in doubt just under a usual size of context, or where it is low for the prompt's length. */
const CUT = { contextStep: 1024, under: 6, charactersPerToken: 1.05 };
const SILENCE = { leastMs: 60_000, timesTheSlowest: 3 };

/** Each throws if the server is not as it should be. */
export interface ServerChecks {
  /** It answers a probe of about this many characters, as the same model. */
  answers(length?: number): Promise<void>;
  /** It lists the same weights. This calls no model. */
  hasSameWeights(): Promise<void>;
  /** It still reads a prompt of the full length. */
  hasSameContext(): Promise<void>;
}

/** Stands around every call to one model, and tells a row's fault from an outage. */
export class ServerWatch {
  private readonly lock = new SharedLock();
  /** Of each text that has failed, how often the server went down with it. */
  private readonly crashes = new LRUCache<string, number>({ max: 10_000 });
  private readonly refusals = new LRUCache<string, number>({ max: 10_000 });
  private readonly underWay = new Map<keyof ServerChecks, Promise<void>>();
  private wave = { texts: 0, since: 0 };
  private wasDown = false;
  private inFlight = 0;
  private lastHeardAt = performance.now();
  private slowestMs = 0;

  constructor(
    private readonly address: string,
    private readonly checks: ServerChecks,
    /** The most that a prompt has had which was known to be whole. */
    private charactersPerToken: number,
  ) {}

  /** Says so while calls have waited much longer than any took before. */
  get silence(): string | null {
    const usualMs = Math.max(SILENCE.leastMs, this.slowestMs * SILENCE.timesTheSlowest);
    if (this.inFlight === 0 || performance.now() - this.lastHeardAt < usualMs) return null;
    return `${this.address}: no reply for over ${Math.round(usualMs / 1000)} s.`;
  }

  /** Makes a call about `text` once the server is known to be sound. What it throws says whose fault a failure is. */
  guard<T>(
    text: string,
    { signal, isPaidFor }: { signal: AbortSignal; isPaidFor: boolean },
    call: () => Promise<T>,
  ): Promise<T> {
    const crashes = this.crashes.size === 0 ? 0 : (this.crashes.get(hashOf(text)) ?? 0);
    return this.lock.run(crashes >= CRASHES.askAlone, async () => {
      if (!isPaidFor) await abortable(this.checkIfInDoubt(), signal);
      const started = performance.now();
      if (this.inFlight++ === 0) this.lastHeardAt = started;
      try {
        const result = await call().finally(() => this.inFlight--);
        this.lastHeardAt = performance.now();
        this.slowestMs = Math.max(this.slowestMs, this.lastHeardAt - started);
        this.wave.texts = 0;
        if (this.refusals.size > 0) this.refusals.delete(hashOf(text));
        return result;
      } catch (error) {
        if (error instanceof OutageError && !(error instanceof HeldBack)) this.wasDown = true;
        throw error instanceof RequestFailure ? await abortable(this.classify(error, text), signal) : error;
      }
    });
  }

  /** A context can shrink unseen, so a reply that may be to a cut prompt stands only once the context is probed. */
  async confirmWhole(characters: number, tokens: number | null): Promise<void> {
    if (!tokens || tokens < CUT.contextStep - CUT.under) return;
    const isRound = (tokens + CUT.under) % CUT.contextStep <= CUT.under;
    if (!isRound && characters / tokens <= this.charactersPerToken * CUT.charactersPerToken) return;
    await this.check('hasSameWeights');
    await this.check('hasSameContext');
    this.charactersPerToken = Math.max(this.charactersPerToken, characters / tokens);
  }

  /** A server may come back with another model or a smaller context, and no question is paid for until that is known. */
  private async checkIfInDoubt(): Promise<void> {
    const idleMs = this.inFlight === 0 ? performance.now() - this.lastHeardAt : 0;
    if (!this.wasDown && idleMs <= UNWATCHED_MS) return;
    try {
      await this.check('hasSameWeights');
      if (this.wasDown) await this.check('answers');
      if (this.wasDown || idleMs > LONG_UNWATCHED_MS) await this.check('hasSameContext');
      this.wasDown = false;
    } catch (error) {
      throw error instanceof RequestFailure ? this.outage(error) : error;
    }
  }

  /** All who ask at one time share one check. */
  private check(name: keyof ServerChecks): Promise<void> {
    const check = this.underWay.get(name) ?? this.checks[name]().finally(() => this.underWay.delete(name));
    this.underWay.set(name, check);
    return check;
  }

  private async classify(failure: RequestFailure, text: string): Promise<Error> {
    if (failure.status === 401) return this.outage(failure);
    if (failure.isOverQuota) return this.classifyOverQuota(failure, text);
    const [key, wasPaidFor] = [hashOf(text), failure.status === 200];
    if (!this.crashes.has(key)) {
      this.crashes.set(key, 0);
      if (!wasPaidFor && this.wave.texts++ === 0) this.wave.since = performance.now();
    }
    const isUp = await this.check('answers').then(
      () => true,
      // A probe that a limit held back says nothing of the server.
      (error) => (error instanceof HeldBack || error instanceof Postponed ? Promise.reject(error) : false),
    );
    this.wasDown ||= !isUp;
    if (isUp && this.wave.texts >= WAVE.texts && performance.now() - this.wave.since < WAVE.mostMs)
      return this.outage(failure);
    const cause = `${this.address}: ${failure.message}`;
    if (isUp && !failure.isBusy) return new (wasPaidFor ? UnusableReplyError : Error)(`${cause}.`);
    const crashes = (this.crashes.get(key) ?? 0) + 1;
    this.crashes.set(key, crashes);
    if (crashes < CRASHES.blame) return this.outage(failure);
    return new InputError(`${cause}; the server fails each time that it gets this text, so see its log.`);
  }

  private async classifyOverQuota(failure: RequestFailure, text: string): Promise<Error> {
    const key = hashOf(text);
    const refusals = (this.refusals.get(key) ?? 0) + 1;
    this.refusals.set(key, refusals);
    if (refusals > REFUSALS.probe)
      await this.checks.answers(text.length).catch(() => this.refusals.delete(key));
    if ((this.refusals.get(key) ?? 0) < REFUSALS.blame) return this.outage(failure);
    return new InputError(
      `${this.address}: ${failure.message}; it takes other texts of this length, but never this one.`,
    );
  }

  private outage({ message, status, retryAfterMs }: RequestFailure): OutageError {
    const fix = status === 401 ? "; check the key (TRIBUNAL_LLM_KEY, or the agent's own)" : '';
    return new OutageError(`${this.address}: ${message}${fix}.`, { retryAfterMs });
  }
}
