import pLimit, { type LimitFunction } from 'p-limit';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import {
  InputError,
  NoAnswerError,
  OutageError,
  Postponed,
  UnusableReplyError,
} from '../../../core/errors.ts';
import type { Answer, Ask, MayBegin, Question, Reply } from '../../../core/judgment/judgment.ts';
import { type ReadReply, readReply, replyFormat, VIOLATION } from '../../../core/judgment/reply.ts';
import { earlyEnd, shortRationale } from '../../../core/judgment/short-reply.ts';
import { hasSchema, lengthFieldOf, replyTokensOf, type Terms } from '../../../core/judgment/terms.ts';
import type { ModelSpec } from '../../../core/setup.ts';
import { BatchReplies } from './batch-replies.ts';
import type { ChatCall, Completed } from './chat-call.ts';
import type { Meter } from './meter.ts';
import { RequestFailure } from './request-failure.ts';
import type { ServerWatch } from './server-watch.ts';
import { brokenTerms, otherModelIn } from './settle-terms.ts';
import { SharedContext } from './shared-context.ts';

const SHARED_CONTEXT_FULL = /context size has been exceeded/i;
const RAISE_CONTEXT =
  "raise the server's context (OLLAMA_CONTEXT_LENGTH, llama.cpp's --ctx-size, vLLM's --max-model-len) or lower --max-input-tokens";
/** A reply that ran out of room before it had answered is asked for again with this many times as much. */
const MORE_ROOM = 4;
const FRAME_TOKENS = 256;
/** A label may come in two spellings, and OpenAI and vLLM give no more than twenty alternatives. */
const ALTERNATIVES = { perLabel: 2, most: 20 };

/** Waits until the endpoint's request and token limits allow this call. */
export type Pace = (prompt: string, replyTokens: number, signal: AbortSignal) => Promise<void>;

interface ReadyCall {
  make(): Completed | Promise<Completed>;
  /** A batch has answered it already. */
  isPaidFor: boolean;
}

export type Write = (
  prompt: string,
  tokens: number,
  signal: AbortSignal,
) => Promise<Pick<Reply, 'content' | 'finishReason'>>;

interface Attempt {
  signal: AbortSignal;
  mayBegin: MayBegin | undefined;
  batched: BatchReplies | undefined;
  isSecondTry?: boolean;
}

interface SettledServer {
  address: string;
  call: ChatCall;
  terms: Terms;
  /** For the prompt and the reply together. Null where nothing says. */
  contextTokens: number | null;
  watch: ServerWatch;
  concurrency: number;
  sharesContext: boolean;
  pace: Pace | undefined;
  /** Where there is a record. */
  paying: { meter: Meter; model: ModelSpec } | undefined;
}

/** An agent's model on an OpenAI-compatible server, asked under terms that are already settled. */
export class ServerAgent {
  private readonly slots: LimitFunction;
  /** Other work waits here and not for the slots, so that live work gets the next that is free. */
  private readonly backlog: LimitFunction;
  private readonly context: SharedContext;
  private readonly turns = new Map<string, (() => Promise<void>)[]>();
  private endsEarly = true;
  private givesMoreAlternatives = true;

  constructor(private readonly server: SettledServer) {
    this.slots = pLimit(server.concurrency);
    this.backlog = pLimit(server.concurrency);
    this.context = new SharedContext(
      (server.sharesContext && server.contextTokens) || Number.POSITIVE_INFINITY,
    );
  }

  /** Questions about one text go in turn and hold one slot: llama.cpp shares no prefix between busy slots. */
  readonly ask: Ask = (question, signal, mayBegin) =>
    new Promise((resolve, reject) => {
      const answer = (): Promise<void> => this.answer(question, signal, mayBegin).then(resolve, reject);
      const reading = question.text;
      const waiting = this.turns.get(reading);
      if (waiting) return void waiting.push(answer);
      const turn = [answer];
      this.turns.set(reading, turn);
      const countTokens = (): number =>
        estimateTokens(reading) + FRAME_TOKENS + replyTokensOf(this.server.terms);
      const inSlot = (work: () => Promise<void>): Promise<void> =>
        question.isLive ? this.slots(work) : this.backlog(() => this.slots(work));
      void inSlot(() =>
        this.context.hold(countTokens, async () => {
          for (const next of turn) await next();
          this.turns.delete(reading);
        }),
      );
    });

  /** A reply in free text, with this many tokens beyond a judgment's. Its finish reason is null if it is no reply. */
  readonly write: Write = async (prompt, tokens, signal) => {
    const { watch, terms } = this.server;
    const { response_format: _, logprobs: __, top_logprobs: ___, ...settings } = terms.settings;
    settings[lengthFieldOf(terms) ?? 'max_tokens'] = replyTokensOf(terms) + tokens;
    const attempt = { signal, mayBegin: undefined, batched: undefined };
    const call = await this.prepare(settings, prompt, attempt);
    return watch.guard(prompt, { signal, isPaidFor: false }, () =>
      this.send(call, settings, (other) => this.prepare(other, prompt, attempt)).then(
        ({ reply: { content, finishReason } }) => ({ content, finishReason: finishReason ?? 'stop' }),
        (error) => {
          if (!(error instanceof RequestFailure)) throw error;
          if (error.isRefusal) return { content: error.message, finishReason: 'content_filter' };
          if (error.status === 200) return { content: '', finishReason: null };
          throw error;
        },
      ),
    );
  };

  private async answer(question: Question, signal: AbortSignal, mayBegin?: MayBegin): Promise<Answer> {
    const { paying } = this.server;
    const batched =
      paying && question.task?.mayBatch
        ? new BatchReplies(paying.meter.db, paying.model, question)
        : undefined;
    try {
      const answer = await this.askTwiceAtMost(question, { signal, mayBegin, batched });
      if (answer.confidenceSource === 'violation') await batched?.discard();
      return answer;
    } catch (error) {
      const isPutOff = signal.aborted || error instanceof Postponed || error instanceof OutageError;
      if (!isPutOff) await batched?.discard();
      throw error;
    }
  }

  private async askTwiceAtMost(question: Question, attempt: Attempt): Promise<Answer> {
    const { terms, address } = this.server;
    // A batch would tell of a refused stop only hours later, which a shorter sentence is not worth.
    const mayEndEarly = this.endsEarly && (question.labelOnly || !attempt.batched);
    const end = mayEndEarly ? earlyEnd(question, terms) : null;
    const first = await this.read(question, { ...this.settingsFor(question), ...end }, attempt);
    if (first.judgment) {
      const { rationale } = first.judgment;
      return {
        ...first.judgment,
        rationale: end ? shortRationale(rationale, question, first.reply) : rationale,
        replies: [first.reply],
      };
    }
    const lacksLogprobs = ({ label, judgment }: ReadReply): boolean =>
      Boolean(label) && !judgment && terms.confidence === 'logprobs';
    const unusable = (): Error =>
      new UnusableReplyError(`${address}: its reply has no log-probabilities for the label.`);
    if (lacksLogprobs(first)) throw unusable();
    const second = await this.read(
      question,
      { ...this.settingsFor(question), ...this.roomAfter(first.reply) },
      { ...attempt, isSecondTry: true },
    );
    const replies = [first.reply, second.reply];
    // The server takes a schema and ignores it, so each stopped reply would be paid for in vain.
    if (second.judgment && end && !question.labelOnly) this.endsEarly = false;
    if (second.judgment) return { ...second.judgment, replies };
    if (lacksLogprobs(second)) throw unusable();
    if (first.label ?? second.label)
      throw new NoAnswerError(
        'two replies ended with no confidence after their label; check the model and the prompt.',
      );
    if (second.reply.finishReason === 'length' && second.reply.content.trim() === '')
      throw new NoAnswerError('the model spent two replies on reasoning; turn reasoning off on the server.');
    return { ...VIOLATION, replies };
  }

  /** The terms' settings, with a measure's labels in the schema and enough alternatives to show them all. */
  private settingsFor({ labels }: Question): Terms['settings'] {
    const { settings } = this.server.terms;
    if (!labels) return settings;
    const wanted = Math.min(labels.length * ALTERNATIVES.perLabel, ALTERNATIVES.most);
    return {
      ...settings,
      ...(hasSchema({ settings }) && { response_format: replyFormat(labels) }),
      ...(this.givesMoreAlternatives && wanted > Number(settings.top_logprobs) && { top_logprobs: wanted }),
    };
  }

  private roomAfter({ finishReason, promptTokens }: Reply): Terms['settings'] {
    const { terms, contextTokens } = this.server;
    const field = lengthFieldOf(terms);
    if (finishReason !== 'length' || !field) return {};
    const free = (contextTokens ?? Number.POSITIVE_INFINITY) - (promptTokens ?? 0);
    const usual = replyTokensOf(terms);
    return { [field]: Math.max(usual, Math.min(usual * MORE_ROOM, free)) };
  }

  private async read(question: Question, settings: Terms['settings'], attempt: Attempt): Promise<ReadReply> {
    const { watch, terms, contextTokens, paying } = this.server;
    const prompt = question.before + question.text + question.after;
    const call = await this.prepare(settings, prompt, attempt);
    if (paying) paying.meter.latestTask = question.task?.id ?? null;
    const { reply } = await watch.guard(
      question.text,
      { signal: attempt.signal, isPaidFor: call.isPaidFor },
      async () => {
        const completed = await this.send(call, settings, (other) => this.prepare(other, prompt, attempt));
        const breach = otherModelIn(completed, terms);
        if (breach) throw new RequestFailure(brokenTerms(breach), 200);
        await watch.confirmWhole(prompt.length, completed.reply.promptTokens);
        return completed;
      },
    );
    if (wasCut(prompt, reply, contextTokens)) {
      throw new NoAnswerError(
        `the server cut the prompt to ${reply.promptTokens} tokens, so its answer was not stored; ${RAISE_CONTEXT}.`,
      );
    }
    const read = readReply(reply, terms.confidence, question.labels);
    if (!read.judgment && reply.finishReason === 'content_filter')
      throw new NoAnswerError("the server's content filter refused the text.");
    return read;
  }

  /** Gives a batch's reply in place of the call, or else waits for the call's turn. */
  private async prepare(settings: Terms['settings'], prompt: string, attempt: Attempt): Promise<ReadyCall> {
    const { pace, call } = this.server;
    const stored = await attempt.batched?.find(settings, Boolean(attempt.isSecondTry));
    if (stored) return { make: stored, isPaidFor: true };
    if (pace) {
      // A call that will not be made must not use up a turn.
      await attempt.mayBegin?.();
      await pace(prompt, replyTokensOf({ settings }), attempt.signal);
    }
    return { make: () => call(settings, prompt, attempt), isPaidFor: false };
  }

  /** Deals with the refusals whose cause is plain from their words. */
  private async send(
    call: ReadyCall,
    settings: Terms['settings'],
    prepare: (settings: Terms['settings']) => Promise<ReadyCall>,
  ): Promise<Completed> {
    const sendWith = async (other: Terms['settings']): Promise<Completed> =>
      this.send(await prepare(other), other, prepare);
    try {
      return await call.make();
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      const cause = `${this.server.address}: ${error.message}`;
      if (SHARED_CONTEXT_FULL.test(error.message)) {
        this.context.shrink(this.server.contextTokens ?? 0);
        throw new OutageError(`${cause}; going on with fewer requests at a time.`);
      }
      if (error.isTooLong) throw new InputError(`${cause}; ${RAISE_CONTEXT}.`);
      if (error.isTooLarge)
        throw new InputError(`${cause}; have the service raise its limit, or lower --max-input-tokens.`);
      if (!error.isRefusal) throw error;
      const { top_logprobs } = this.server.terms.settings;
      if (settings.top_logprobs !== top_logprobs && /log_?prob/i.test(error.message)) {
        this.givesMoreAlternatives = false;
        return sendWith({ ...settings, top_logprobs });
      }
      const { stop, ...unstopped } = settings;
      if (!stop) throw error;
      // A refusal that does not name the stop is known to be of it only once the call passes without.
      if (/\bstop/.test(error.message)) this.endsEarly = false;
      const completed = await sendWith(unstopped);
      this.endsEarly = false;
      return completed;
    }
  }
}

/** Ollama cuts a long prompt and answers 200. No tokenizer makes fewer tokens than there are words. */
function wasCut(prompt: string, { promptTokens }: Reply, contextTokens: number | null): boolean {
  // No context is so small. Such a count leaves out what the server had cached.
  if (!promptTokens || promptTokens < FRAME_TOKENS) return false;
  if (promptTokens === contextTokens) return true;
  // Most prompts are cleared by their length alone, without counting words.
  if (promptTokens > prompt.length / 4.5) return false;
  return promptTokens < (prompt.match(/(?<!\S)[^\s|]/g)?.length ?? 0) * 0.9;
}
