import { retryAfterMs } from '../retry-after.ts';

const TOO_LONG =
  /context[ _](?:length|size|window)|maximum context|too long|too many tokens|token count.*exceeds/i;
const OVER_THE_RATE_LIMIT = /request too large/i;
const NO_CREDIT = /insufficient.(?:credit|quota|balance|funds)|credit balance|out of credits/i;

/** A request that gave no usable reply. `status` is undefined when none came, and 200 when it was paid for. */
export class RequestFailure extends Error {
  override name = 'RequestFailure';
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, status?: number, retryAfter?: string | null) {
    super(message.replace(/\.$/, ''));
    this.status = status;
    this.retryAfterMs = retryAfterMs(retryAfter);
  }

  /** The prompt does not fit the model's context. */
  get isTooLong(): boolean {
    return [400, 413, 422].includes(this.status ?? 0) && TOO_LONG.test(this.message);
  }

  /** This one request is more than the service takes at once, which no wait will change. */
  get isTooLarge(): boolean {
    return this.status === 413 || OVER_THE_RATE_LIMIT.test(this.message);
  }

  /** The account is over its rate limit or out of credit, whatever the request holds. */
  get isOverQuota(): boolean {
    return !this.isTooLarge && (this.status === 429 || this.status === 402 || NO_CREDIT.test(this.message));
  }

  /** The server says that it is loading or overloaded. */
  get isBusy(): boolean {
    return this.status === 503 || this.status === 529;
  }

  /** The server understood the request, and does not take something in it. */
  get isRefusal(): boolean {
    const isOfSize = this.isTooLong || this.isTooLarge;
    return [400, 403, 404, 422, 501].includes(this.status ?? 0) && !isOfSize && !this.isOverQuota;
  }
}
