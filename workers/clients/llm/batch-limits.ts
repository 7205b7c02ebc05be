import type { Backlog, Batch, UnsentRequest } from '../../../db/spending/batches.ts';

/** Under OpenAI's 200 MB and Groq's 100 MB, and little enough to hold in memory. */
const FILE = { bytes: 50_000_000, requests: 50_000 };
/** Requests are sent once no more are coming, or once the first has waited long. */
const GATHER_SECONDS = { quiet: 0.5, most: 300 };
const REST = { firstMs: 1000, longestMs: 600_000 };
const GROWTH = 1.25;

type Queued = Pick<Batch, 'queuedTokens'>;

/** When to send a batch, and how large. A provider tells the size of its queue only by refusing what is over it. */
export class BatchLimits {
  readonly mostRequests = FILE.requests;
  private queueTokens = Number.POSITIVE_INFINITY;
  private resting = { until: 0, times: 0, cause: '' };

  /** Why nothing is sent for now, once that has lasted. */
  get cause(): string | null {
    const { until, times, cause } = this.resting;
    return times > 1 && performance.now() < until ? cause : null;
  }

  async isTimeFor(
    { bytes, requests, newest, oldest }: Backlog,
    areMoreComing: () => Promise<boolean>,
  ): Promise<boolean> {
    if (performance.now() < this.resting.until) return false;
    const isFull = bytes >= FILE.bytes || requests >= FILE.requests;
    if (isFull || oldest >= GATHER_SECONDS.most) return true;
    return newest >= GATHER_SECONDS.quiet && !(await areMoreComing());
  }

  /** The first requests that fit one file and the queue. An empty queue is always offered one. */
  fit(
    unsent: UnsentRequest[],
    { batchTokens }: Pick<Backlog, 'batchTokens'>,
    open: Queued[],
  ): UnsentRequest[] {
    let tokensLeft = Math.min(this.queueTokens, batchTokens ?? Number.POSITIVE_INFINITY) - tokensOf(open);
    let bytesLeft = FILE.bytes;
    const over = unsent.findIndex(({ bytes, queuedTokens }) => {
      bytesLeft -= bytes;
      tokensLeft -= queuedTokens;
      return bytesLeft < 0 || tokensLeft < 0;
    });
    return over < 0 ? unsent : unsent.slice(0, Math.max(over, open.length === 0 ? 1 : 0));
  }

  /** `open` includes the batch that was refused. */
  shrink(open: Queued[], cause: string): void {
    this.queueTokens = Math.min(this.queueTokens, tokensOf(open) / 2);
    this.rest(cause);
  }

  /** After a batch that went well, since the refusal may have come of another user of the account. */
  grow(): void {
    this.queueTokens *= GROWTH;
    this.resting.times = 0;
  }

  rest(cause: string): void {
    const { times } = this.resting;
    const until = performance.now() + Math.min(REST.firstMs * 2 ** times, REST.longestMs);
    this.resting = { until, times: times + 1, cause };
  }
}

function tokensOf(batches: Queued[]): number {
  return batches.reduce((sum, { queuedTokens }) => sum + queuedTokens, 0);
}
