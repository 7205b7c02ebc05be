import pLimit, { type LimitFunction } from 'p-limit';
import { InputError, OutageError } from '../../core/errors.ts';
import { hashOfValue } from '../../core/hash.ts';
import type { Answer, Ask, Question, Reply } from '../../core/judgment/judgment.ts';
import { readLabel, readReply, VIOLATION } from '../../core/judgment/reply.ts';
import type { ModelSpec } from '../../core/setup.ts';
import { abortable } from '../inference/process/abortable.ts';
import { type ChatCall, chatCall } from './chat-call.ts';
import { describeServer } from './describe-server.ts';
import { RequestFailure, type ServerConnection } from './server-connection.ts';

const PROBE = {
  before: '',
  text: 'Reply in JSON with label "neutral", rationale "None." and confidence 1.',
  after: '',
};
/** A server can restart unseen only while it has no request of ours, and loading a model takes longer than this. */
const UNWATCHED_MS = 1000;
const PROBE_SECONDS = 30;
const TOO_LONG = /context[ _](length|size|window)|maximum context|too long/i;
const SHARED_CONTEXT_FULL = /context size has been exceeded/i;
const RAISE_CONTEXT =
  "raise the server's context (OLLAMA_CONTEXT_LENGTH, llama.cpp's --ctx-size, vLLM's --max-model-len) or lower --max-input-tokens";

/** Waits until the endpoint's request and token limits allow this prompt. */
export type Pace = (prompt: string, signal: AbortSignal) => Promise<void>;

/** An agent's model on an OpenAI-compatible server. */
export class ServerAgent {
  private readonly server: ServerConnection;
  private readonly spec: ModelSpec;
  private readonly call: ChatCall;
  private readonly slots: LimitFunction;
  private readonly timeoutSeconds: number;
  private readonly turns = new Map<string, (() => Promise<void>)[]>();
  private readonly pace: Pace | undefined;
  private probing: Promise<unknown> | undefined;
  private checking: Promise<void> | undefined;
  private mayHaveRestarted = false;
  private inFlight = 0;
  private lastHeardAt = performance.now();
  /** Without them, the confidence is the one that a whole reply states. */
  private givesLogprobs = true;

  constructor(
    server: ServerConnection,
    spec: ModelSpec,
    limits: { concurrency: number; timeoutSeconds: number; pace?: Pace | undefined },
  ) {
    this.server = server;
    this.spec = spec;
    this.call = chatCall(server, spec);
    this.slots = pLimit(limits.concurrency);
    this.timeoutSeconds = limits.timeoutSeconds;
    this.pace = limits.pace;
  }

  /** Questions about one text go in turn and hold one slot: llama.cpp shares no prefix between busy slots. */
  readonly ask: Ask = (question, signal) =>
    new Promise((resolve, reject) => {
      const answer = (): Promise<void> => this.answer(question, signal).then(resolve, reject);
      const reading = question.text;
      const waiting = this.turns.get(reading);
      if (waiting) return void waiting.push(answer);
      const turn = [answer];
      this.turns.set(reading, turn);
      void this.slots(async () => {
        for (const next of turn) await next();
        this.turns.delete(reading);
      });
    });

  private async answer(question: Question, signal: AbortSignal): Promise<Answer> {
    const replies: Reply[] = [];
    if (question.labelOnly && this.givesLogprobs) {
      const stopped = await this.complete(question, signal, true);
      const answer = readLabel(stopped);
      if (answer) return answer;
      this.givesLogprobs = stopped.logprobs !== null;
      replies.push(stopped);
    }
    for (let tries = 0; tries < 2; tries++) {
      const { judgment, reply } = readReply(await this.complete(question, signal));
      replies.push(reply);
      if (judgment) return { ...judgment, replies };
    }
    return { ...VIOLATION, replies };
  }

  private async complete(question: Question, signal: AbortSignal, labelOnly = false): Promise<Reply> {
    const slots = this.slots.concurrency;
    try {
      const prompt = question.before + question.text + question.after;
      await this.pace?.(prompt, signal);
      if (this.mayHaveRestarted || this.wasUnwatched) await abortable(this.checkModelOnce(), signal);
      this.inFlight++;
      const reply = await this.call(question, signal, { labelOnly }).finally(() => this.inFlight--);
      this.lastHeardAt = performance.now();
      refuseIfCut(prompt, reply);
      return reply;
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      throw await this.classify(error, slots, signal);
    }
  }

  private async classify(failure: RequestFailure, slots: number, signal: AbortSignal): Promise<Error> {
    const { status, retryAfterMs } = failure;
    const cause = `${this.server.address}: ${failure.message.replace(/\.$/, '')}`;
    if (status === 401)
      return new OutageError(`${cause}; check the key (TRIBUNAL_LLM_KEY, or the agent's own).`);
    if (status === 429) return new OutageError(`${cause}.`, { retryAfterMs });
    if (SHARED_CONTEXT_FULL.test(failure.message) && slots > 1) {
      // llama.cpp's slots can share one context, and it fails them all when that is full.
      this.slots.concurrency = Math.min(this.slots.concurrency, Math.floor(slots / 2));
      return new OutageError(`${cause}; going on with fewer requests at a time.`);
    }
    if ((status === 400 || status === 413) && TOO_LONG.test(failure.message)) {
      return new InputError(`${cause}; ${RAISE_CONTEXT}.`);
    }
    if (status === undefined || status >= 500) this.mayHaveRestarted = true;
    const down = await this.probe(signal);
    return down ? new OutageError(`${cause}.`, { retryAfterMs }) : new Error(`${cause}.`);
  }

  /** Tells a fault of this one request from a fault of the server. Gives the probe's failure, if any. */
  private probe(signal: AbortSignal): Promise<unknown> {
    this.probing ??= this.call(PROBE, signal, { seconds: Math.min(PROBE_SECONDS, this.timeoutSeconds) })
      .then(
        () => undefined,
        (error: unknown) => error,
      )
      .finally(() => {
        this.probing = undefined;
      });
    return this.probing;
  }

  /** Only where the model has a revision: any other is known by its name alone, which each request gives. */
  private get wasUnwatched(): boolean {
    const isIdle = this.inFlight === 0 && performance.now() - this.lastHeardAt > UNWATCHED_MS;
    return isIdle && (this.spec.revision !== null || this.spec.server === 'llama.cpp');
  }

  /** Not under any one caller's signal, since all wait for it. */
  private checkModelOnce(): Promise<void> {
    this.checking ??= this.checkModel(new AbortController().signal).finally(() => {
      this.checking = undefined;
    });
    return this.checking;
  }

  /** A server may come back with another model, and its answers must not be stored as this one's. */
  private async checkModel(signal: AbortSignal): Promise<void> {
    const found = await describeServer(
      this.server,
      { model: this.spec.name, flag: '--llm-model' },
      signal,
    ).catch((error: unknown) => {
      if (error instanceof InputError) return undefined;
      throw error;
    });
    if (!found || hashOfValue(found.spec) !== hashOfValue(this.spec)) {
      throw new OutageError(
        `${this.server.address} no longer serves the same ${this.spec.name}; load that model again.`,
      );
    }
    this.mayHaveRestarted = false;
  }
}

/** Ollama cuts a long prompt and answers 200. No tokenizer makes fewer tokens than there are words. */
function refuseIfCut(prompt: string, { promptTokens }: Reply): void {
  // Most prompts are cleared by their length alone, without counting words.
  if (!promptTokens || promptTokens > prompt.length / 4.5) return;
  const words = prompt.match(/(?<!\S)[^\s|]/g)?.length ?? 0;
  if (promptTokens >= words * 0.9) return;
  throw new InputError(
    `the server cut the prompt to ${promptTokens} tokens, so its answer was not stored; ${RAISE_CONTEXT}.`,
  );
}
