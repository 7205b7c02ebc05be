import { z } from 'zod';
import { atMost, type Billed, totalBilled } from '../../../core/spending.ts';
import type { Queries } from '../../../db/database.ts';
import { listRequestsOf, storeReplies } from '../../../db/spending/batches.ts';
import { jsonOf } from '../outside-service.ts';
import type { BatchApi, ProviderBatch } from './batch-api.ts';
import type { StoredReply } from './batch-replies.ts';
import { billedFor } from './billing.ts';
import { RequestFailure } from './request-failure.ts';
import { complaintIn } from './server-connection.ts';

const REPLIES_PER_STATEMENT = 200;
/** Such a request was never tried, so it goes round again at no cost. */
const NOT_TRIED = /^batch_(expired|cancell?ed)$/;

const words = z.string().nullish().catch(null);
const Line = z.object({
  custom_id: z.string(),
  response: z.object({ status_code: z.number().nullish(), body: z.unknown() }).nullish(),
  error: z.object({ code: words, message: words }).nullish().catch(null),
});

interface Collected {
  billed: Billed;
  /** Requests that the provider says it answered, and whose replies its files lack. They are billed at their worst. */
  lost: number;
  /** Requests that the files say nothing of. */
  unmentioned: number;
}

/** Stores the replies and failures of a batch that has ended. Doing so twice changes nothing. */
export async function collectResults(
  db: Queries,
  api: BatchApi,
  id: string,
  ended: ProviderBatch,
  safeToShow: (words: string) => string,
): Promise<Collected> {
  const requests = await listRequestsOf(db, id);
  const open = new Map(requests.map((request) => [request.key, request]));
  const billed: Billed[] = [];
  const fresh: { key: string; reply: string }[] = [];
  const keep = (key: string, reply: StoredReply): number => fresh.push({ key, reply: JSON.stringify(reply) });

  async function take(text: string): Promise<void> {
    const line = jsonOf(text, Line);
    const request = line && open.get(line.custom_id);
    if (!line || !request) return;
    open.delete(request.key);
    const { response, error } = line;
    if (response?.status_code === 200) {
      keep(request.key, { body: response.body ?? null });
      billed.push(billedFor(response.body, request));
    } else if (!NOT_TRIED.test(error?.code ?? '')) {
      const message = safeToShow(complaintIn(response?.body) ?? error?.message ?? 'with no message');
      keep(request.key, { status: response?.status_code || 500, message });
    }
    if (fresh.length >= REPLIES_PER_STATEMENT) await storeReplies(db, id, fresh.splice(0));
  }

  for (const file of [ended.output_file_id, ended.error_file_id]) {
    if (!file) continue;
    await api.read(file, take).catch((error: unknown) => {
      // Providers delete a batch's results after some weeks.
      if (!(error instanceof RequestFailure && error.status === 404)) throw error;
    });
  }
  for (const { line, message } of ended.errors?.data ?? []) {
    const request = line ? requests[line - 1] : undefined;
    if (request && open.delete(request.key))
      keep(request.key, { status: 400, message: safeToShow(message ?? 'with no message') });
  }
  await storeReplies(db, id, fresh);

  const answered = ended.request_counts?.completed ?? (ended.status === 'completed' ? requests.length : 0);
  const dearestFirst = [...open.values()].sort((a, b) => b.promptTokens - a.promptTokens);
  const lost = dearestFirst.slice(0, Math.max(answered - billed.length, 0));
  return { billed: totalBilled([...billed, ...lost.map(atMost)]), lost: lost.length, unmentioned: open.size };
}
