import prettyMs from 'pretty-ms';
import { InputError, OutageError } from '../../../core/errors.ts';
import { retrying } from '../../repeat.ts';
import { ServiceDown } from '../outside-service.ts';

const RETRY_WAITS_MS = [250, 750, 2000];
const MOST_FRUITLESS_PAUSES = 6;
/** A timer may fire just before the pause ends. */
const MARGIN_MS = 25;

/** Retries for the requests of one listing, which no queue stands behind. */
export class ListingRetries {
  private readonly signal: AbortSignal;
  private readonly say: ((line: string) => void) | undefined;
  private successes = 0;
  private quietUntil = 0;
  /** Once EDGAR has stayed away, the remaining pages fail at once and do not each wait in turn. */
  private lastingOutage: OutageError | undefined;

  constructor(signal: AbortSignal, say?: (line: string) => void) {
    this.signal = signal;
    this.say = say;
  }

  ask<T>(request: (signal: AbortSignal) => Promise<T>): Promise<T> {
    let [failures, pauses, successesBefore] = [0, 0, this.successes];
    const attempt = async (): Promise<T> => {
      if (this.lastingOutage) throw this.lastingOutage;
      const answer = await request(this.signal);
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

  private pauseFor({ message, retryAfterMs = 1000 }: OutageError, pauses: number): number | undefined {
    if (pauses > MOST_FRUITLESS_PAUSES) return undefined;
    if (Date.now() >= this.quietUntil) this.say?.(`Waiting ${prettyMs(retryAfterMs)}: ${message}`);
    this.quietUntil = Date.now() + retryAfterMs;
    return retryAfterMs + MARGIN_MS;
  }
}
