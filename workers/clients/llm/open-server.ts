import type { CountTokens } from '../../../core/disclosure/disclosure.ts';
import { InputError, OutageError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Ask } from '../../../core/judgment/judgment.ts';
import { replyTokensOf, type Terms } from '../../../core/judgment/terms.ts';
import { DECODING, type ModelSpec } from '../../../core/setup.ts';
import type { StoredTerms } from '../../../db/runs/terms.ts';
import { agreeTerms, type KnownTerms, least, probeContext } from './agree-terms.ts';
import { BatchSender } from './batch-sender.ts';
import { type Completed, chatCall } from './chat-call.ts';
import { describeServer, type ServerFacts, serverTokenizer, type Tokenize } from './describe-server.ts';
import type { Meter } from './meter.ts';
import { cannotServe, RequestFailure, type ServerWaits, untilAnswered } from './request-failure.ts';
import { type Pace, ServerAgent, type Write } from './server-agent.ts';
import type { ServerConnection } from './server-connection.ts';
import { type ServerChecks, ServerWatch } from './server-watch.ts';
import {
  brokenTerms,
  FILLER,
  otherModelIn,
  probePrompt,
  remembering,
  SHORT_FILLERS,
} from './settle-terms.ts';

const DEFAULT_CONCURRENCY = 32;
const PROBE_SECONDS = 60;

type Send = (settings: Terms['settings'], filler?: number, seconds?: number) => Promise<Completed>;

/** An agent's model, wherever it runs. */
export interface AgentModel {
  spec: ModelSpec;
  /** For the prompt and a reply of the method's length. Null where nothing says. */
  contextTokens: number | null;
  /** Null where the model's tokenizer cannot be had. */
  countTokens: CountTokens | null;
  /** Of a server that has a route for it. */
  tokenize?: Tokenize | null;
  /** How many disclosures keep it busy. */
  concurrency: number;
  /** Where it runs, for people. */
  device: string;
  /** Of a model on a server. */
  terms?: Terms;
  /** Says so while its server seems to hang. */
  silence?(): string | null;
  /** Of a model on a server, where there is a record. */
  batchSender?: BatchSender | undefined;
  ask: Ask;
  /** Of a model on a server. */
  write?: Write;
}

interface ServerChoice {
  model: string | undefined;
  /** The flags that set this model and address, for messages. */
  flags: { model: string; url: string };
  concurrency: number | undefined;
  /** The context that the work would use, and the one that the user says the server has. */
  wantedTokens: number;
  declaredTokens?: number | undefined;
  pace?: Pace | undefined;
  stored?: KnownTerms | undefined;
  meterFor?: ((model: ModelSpec) => Promise<Meter>) | undefined;
}

/** Settles the terms with a server. One that cannot serve is refused here, before any question is paid for. */
export async function openServerModel(
  server: ServerConnection,
  choice: ServerChoice,
  waiting: ServerWaits,
): Promise<AgentModel> {
  const { address } = server;
  const { signal } = waiting;
  const describe = (): Promise<ServerFacts> =>
    describeServer(server, { model: choice.model, flag: choice.flags.model }, signal);
  let facts: ServerFacts | undefined;
  try {
    facts = await untilAnswered(address, waiting, describe);
    const { spec, traits } = facts;
    const meter = await choice.meterFor?.(spec);
    const call = chatCall(server, spec.name, meter);
    let charactersPerToken = 0;
    const send: Send = async (settings, filler = 0, seconds = server.timeoutSeconds) => {
      const prompt = probePrompt(filler);
      await choice.pace?.(prompt, replyTokensOf({ settings }), signal);
      const completed = await call(settings, prompt, {
        signal,
        isProbe: true,
        seconds: Math.min(seconds, server.timeoutSeconds),
      });
      if (filler === SHORT_FILLERS[1])
        charactersPerToken = prompt.length / (completed.reply.promptTokens || 1);
      return completed;
    };
    const probe = remembering((settings, filler) =>
      untilAnswered(address, waiting, (seconds) => send(settings, filler, seconds)),
    );
    const told = least(facts.contextTokens, choice.declaredTokens);
    const isTrue = traits.tellsContext && facts.contextTokens !== null;
    const probedTokens = isTrue ? 0 : (least(told, choice.wantedTokens) as number);
    const agreed = await agreeTerms(
      server,
      { ...facts, contextTokens: told },
      probe,
      choice.stored,
      probedTokens,
    );
    const { terms, variant } = agreed;
    const contextTokens = least(told, agreed.contextTokens);

    const needed = least(contextTokens, choice.wantedTokens) as number;
    const watch = new ServerWatch(
      address,
      checksOf(server, facts, agreed, needed, { send, describe }),
      charactersPerToken,
    );
    const concurrency = choice.concurrency ?? facts.slots ?? DEFAULT_CONCURRENCY;
    const sharesContext = choice.concurrency === undefined && facts.slots === traits.slotsOfOneContext;
    const { pace } = choice;
    const tokenize = await untilAnswered(address, waiting, () =>
      serverTokenizer(server, facts as ServerFacts, signal),
    );
    const model = { ...spec, ...(variant > 0 && { variant }) };
    const settled = { address, call, terms, contextTokens, watch, concurrency, sharesContext, pace };
    const { ask, write } = new ServerAgent({ ...settled, paying: meter && { meter, model } });
    return {
      spec: model,
      batchSender: meter && new BatchSender(meter.db, server, model, meter.id),
      terms,
      contextTokens: contextTokens && contextTokens - (replyTokensOf(terms) - DECODING.maxReplyTokens),
      countTokens: tokenize && (async (text) => (await tokenize(text)).length),
      tokenize,
      concurrency,
      device: address,
      silence: () => watch.silence,
      ask,
      write,
    };
  } catch (error) {
    if (!(error instanceof RequestFailure)) throw error;
    const isUnknownName = error.isRefusal && error.status !== 403;
    throw (isUnknownName && facts?.ifUnknown) || cannotServe(error, address, choice.flags);
  }
}

function checksOf(
  { address }: ServerConnection,
  { spec, traits }: ServerFacts,
  { terms, probedTokens }: StoredTerms,
  neededTokens: number,
  ask: { send: Send; describe(): Promise<ServerFacts> },
): ServerChecks {
  const requireContext = (tokens: number | null | undefined): void => {
    if (tokens && tokens < neededTokens)
      throw new OutageError(
        `${address}: it now has a context of only ${tokens} tokens; give it its earlier context.`,
      );
  };
  return {
    async answers(length = 0) {
      const breach = otherModelIn(
        await ask.send(terms.settings, Math.ceil(length / FILLER.length), PROBE_SECONDS),
        terms,
      );
      if (breach) throw new OutageError(`${address}: ${brokenTerms(breach)}.`);
    },
    async hasSameWeights() {
      // Any other model is known by its name alone, which each request gives.
      if (spec.revision === null && !traits.answersToAnyName) return;
      const now = await ask
        .describe()
        .catch((error) => (error instanceof InputError ? null : Promise.reject(error)));
      if (hashOfValue(now?.spec ?? null) !== hashOfValue(spec))
        throw new OutageError(
          `${address}: it no longer serves the same ${spec.name}; load that model again.`,
        );
      requireContext(now?.contextTokens);
    },
    hasSameContext: async () =>
      requireContext(await probeContext(ask.send, terms, Math.min(neededTokens, probedTokens))),
  };
}
