import { openDatabase } from '../../../db/database.ts';
import { serveParent } from '../../../workers/child-process.ts';
import type { ReviewOrder } from './kept-reviews.ts';
import { reviewLiveRecord } from './review.ts';

serveParent(({ connection, costBps }: ReviewOrder) => reviewLiveRecord(openDatabase(connection), costBps));
