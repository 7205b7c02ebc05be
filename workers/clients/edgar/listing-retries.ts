import prettyMs from 'pretty-ms';
import { InputError, messageOf, OutageError } from '../../../core/errors.ts';
import { retrying } from '../../repeat.ts';
import { ServiceDown } from '../outside-service.ts';

const RETRY_WAITS_MS = [250, 750, 2000];
const MOST_FRUITLESS_PAUSES = 6;
/** A timer may fire just before the pause ends. */
const MARGIN_MS = 25;
const MINUTE_MS = 60_000;

export interface ListingWaits {
  say?: ((line: string) => void) | undefined;
  /** For a caller who sees nothing meanwhile: a longer pause or silence is not waited out. */
  longestWaitMs?: number | undefined;
}

/** Retries for the requests of one listing, which no queue stands behind. */
export class ListingRetries {
  private successes = 0;
  private quietUntil = 0;
  /** Once EDGAR has stayed away, the remaining pages fail at once and do not each wait in turn. */
  private lastingOutage: OutageError | undefined;

  constructor(
    private readonly signal: AbortSignal,
    private readonly waiting: ListingWaits = {},
  ) {}

  ask<T>(request: (signal: AbortSignal) => Promise<T>): Promise<T> {
    let [failures, pauses, successesBefore] = [0, 0, this.successes];
    const attempt = async (): Promise<T> => {
      if (this.lastingOutage) throw this.lastingOutage;
      const answer = await this.withinLongestWait(request);
      this.successes++;
      return answer;
    };
    return retrying(this.signal, attempt, (error) => {
      if (error === this.lastingOutage || error instanceof InputError) return undefined;
      const othersGotThrough = this.successes > successesBefore;
      successesBefore = this.successes;
      if (othersGotThrough) pauses = 0;
      const isPause = error instanceof OutageError && !(error instanceof ServiceDown);
      const wait = isPause ? this.pauseFor(error, ++pauses) : RETRY_WAITS_MS[failures++];
      if (wait === undefined && error instanceof OutageError && !othersGotThrough) this.lastingOutage = error;
      return wait;
    });
  }

  private async withinLongestWait<T>(request: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { longestWaitMs } = this.waiting;
    if (longestWaitMs === undefined) return request(this.signal);
    const deadline = AbortSignal.timeout(longestWaitMs);
    const inWords = (ms: number): string => prettyMs(ms, { verbose: true, unitCount: 1 });
    try {
      return await request(AbortSignal.any([this.signal, deadline]));
    } catch (error) {
      const pauseMs =
        (error instanceof OutageError && !(error instanceof ServiceDown) && error.retryAfterMs) || 0;
      if (deadline.aborted)
        this.lastingOutage ??= new OutageError(
          `EDGAR has not answered in ${inWords(longestWaitMs)}; try again later.`,
        );
      else if (pauseMs > longestWaitMs)
        this.lastingOutage ??= new OutageError(
          `try again in ${inWords(Math.ceil(pauseMs / MINUTE_MS) * MINUTE_MS)}, since ${messageOf(error)}`,
        );
      throw this.lastingOutage ?? error;
    }
  }

  private pauseFor({ message, retryAfterMs = 1000 }: OutageError, pauses: number): number | undefined {
    if (pauses > MOST_FRUITLESS_PAUSES) return undefined;
    if (Date.now() >= this.quietUntil) this.waiting.say?.(`Waiting ${prettyMs(retryAfterMs)}: ${message}`);
    this.quietUntil = Date.now() + retryAfterMs;
    return retryAfterMs + MARGIN_MS;
  }
}
