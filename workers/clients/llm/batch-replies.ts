import { Postponed } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Question } from '../../../core/judgment/judgment.ts';
import type { Terms } from '../../../core/judgment/terms.ts';
import type { ModelSpec } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { lookUpRequest, markUnusable } from '../../../db/spending/batch-requests.ts';
import { lineOf } from './batch-api.ts';
import { mostTokensOf } from './billing.ts';
import { type Completed, readCompletion, requestBody } from './chat-call.ts';
import { HeldBack } from './meter.ts';
import { RequestFailure } from './request-failure.ts';

/** A task is woken when its reply comes. This is only for the case that it is not. */
const LOOK_AGAIN_SECONDS = 6 * 3600;

/** What a batch gave for one request. */
export type StoredReply = { body: unknown } | { status: number; message: string };

/**
 * The calls of one question that may go by batch. A task is done from its start each time that it wakes: calls that
 * have their reply give it at once, and the first that has none is left to the provider.
 */
export class BatchReplies {
  private readonly read: string[] = [];

  constructor(
    private readonly db: Queries,
    private readonly model: ModelSpec,
    private readonly question: Question,
  ) {}

  /** Gives what stands in for the call, or null if it is to be made the ordinary way. */
  async find(settings: Terms['settings'], isSecondTry: boolean): Promise<(() => Completed) | null> {
    const { before, text, after, task } = this.question;
    const { id, textHash } = task as NonNullable<typeof task>;
    const [model, prompt] = [hashOfValue(this.model), before + text + after];
    const request = { settings, before, after };
    const key = hashOfValue([model, request, textHash, isSecondTry]);
    const { reply, next } = await lookUpRequest(this.db, id, {
      ...mostTokensOf(settings, prompt),
      key,
      model,
      request,
      text: textHash,
      bytes: Buffer.byteLength(lineOf(key, requestBody(this.model.name, settings, prompt))),
    }).catch(databaseIsDown);
    if (reply === null && next === 'ask') return null;
    if (reply === null) throw new Postponed(next === 'wait' ? LOOK_AGAIN_SECONDS : 0);
    const stored = JSON.parse(reply) as StoredReply;
    if ('body' in stored) {
      this.read.push(key);
      return () => readCompletion(stored.body);
    }
    await this.discard([key]);
    return () => {
      throw new RequestFailure(`${stored.status} ${stored.message}`, stored.status);
    };
  }

  /** For replies that led to no answer, so that the next try asks anew. */
  async discard(keys = this.read): Promise<void> {
    const { id } = this.question.task as NonNullable<Question['task']>;
    if (keys.length > 0) await markUnusable(this.db, id, keys).catch(databaseIsDown);
  }
}

function databaseIsDown(cause: unknown): never {
  throw new HeldBack('the database, which holds the batches, does not answer.', { cause });
}
