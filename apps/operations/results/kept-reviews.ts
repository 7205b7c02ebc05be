import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type pg from 'pg';
import { messageOf } from '../../../core/errors.ts';
import type { Review } from '../../../core/trading/review.ts';
import type { Database } from '../../../db/database.ts';
import { hasMoreLiveRows } from '../../../db/results/review.ts';
import { callOnce } from '../../../workers/child-process.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import { connectionOf } from './child-studies.ts';
import { reviewLiveRecord } from './review.ts';

const PROGRAM = 'apps/operations/results/review-main';
const MOST_ROWS_AT_ONCE = 1000;
const KEPT_REVIEWS = 8;
const FRESH_MS = 60_000;

export type ReviewOrder = { connection: pg.PoolConfig; costBps: number };

export interface KeptReview {
  /** Null until the first is made. */
  review: Review | null;
  /** When the record was read for it. */
  asOf: number;
  failure: string | null;
  /** A newer one is being made. */
  isRenewing: boolean;
}

/** A long live record takes seconds to review, so a child program does that while the last review is shown. */
export class KeptReviews {
  private readonly reviews = new LRUCache<number, KeptReview & { endedAt: number }>({ max: KEPT_REVIEWS });
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly db: Database,
    private readonly lifetime: Lifetime,
    private readonly mostRowsAtOnce = MOST_ROWS_AT_ONCE,
  ) {
    lifetime.defer(() => this.inTurn(() => {}));
  }

  async current(costBps: number): Promise<KeptReview> {
    const first = { review: null, asOf: Date.now(), failure: null, isRenewing: false, endedAt: 0 };
    if (!(await hasMoreLiveRows(this.db, this.mostRowsAtOnce)))
      return { ...first, review: await reviewLiveRecord(this.db, costBps) };
    const kept = this.reviews.get(costBps) ?? first;
    this.reviews.set(costBps, kept);
    if (!kept.isRenewing && Date.now() - kept.endedAt > FRESH_MS) {
      kept.isRenewing = true;
      this.inTurn(() => this.make(costBps)).then((made) =>
        Object.assign(kept, made, { isRenewing: false, endedAt: Date.now() }),
      );
    }
    return kept;
  }

  private make(costBps: number): Promise<Partial<KeptReview>> {
    const [asOf, order] = [Date.now(), { connection: connectionOf(this.db), costBps }];
    return callOnce<ReviewOrder, Review>(PROGRAM, order, 'the review was stopped', this.lifetime.signal).then(
      (review) => ({ review, asOf, failure: null }),
      (error) => ({ failure: messageOf(error) }),
    );
  }
}
