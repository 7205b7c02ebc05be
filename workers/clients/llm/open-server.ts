import type { CountTokens } from '../../../core/disclosure/disclosure.ts';
import { InputError, OutageError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Ask } from '../../../core/judgment/judgment.ts';
import { readReply } from '../../../core/judgment/reply.ts';
import { replyTokensOf, type Terms } from '../../../core/judgment/terms.ts';
import { DECODING, type ModelSpec } from '../../../core/setup.ts';
import type { StoredTerms, TermsBook } from '../../../db/runs/terms.ts';
import { chatCall } from './chat-call.ts';
import { describeServer, type ServerFacts } from './describe-server.ts';
import { cannotServe, untilAnswered, type Waiting } from './opening-requests.ts';
import { probeContext } from './probe-context.ts';
import { RequestFailure } from './request-failure.ts';
import { brokenTerms, type Pace, ServerAgent } from './server-agent.ts';
import type { ServerConnection } from './server-connection.ts';
import { serverTokenizer } from './server-tokenizer.ts';
import { ServerWatch } from './server-watch.ts';
import { breachOf, otherModelIn, type Probe, probePrompt, remembering, settleTerms } from './settle-terms.ts';

const DEFAULT_CONCURRENCY = 32;
/** For a model that must reason: this many tokens, but no more than this share of its context. */
const REASONING = { tokens: 4096, share: 0.25 };
const PROBE_SECONDS = 60;

/** An agent's model, wherever it runs. */
export interface AgentModel {
  spec: ModelSpec;
  /** For the prompt and a reply of the method's length. Null where nothing says. */
  contextTokens: number | null;
  /** Null where the model's tokenizer cannot be had. */
  countTokens: CountTokens | null;
  /** How many disclosures keep it busy. */
  concurrency: number;
  /** Where it runs, for people. */
  device: string;
  /** Of a model on a server. */
  terms?: Terms;
  /** Says so while its server seems to hang. */
  silence?(): string | null;
  ask: Ask;
}

export interface ServerChoice {
  model: string | undefined;
  /** The flags that set this model and address, for messages. */
  flags: { model: string; url: string };
  concurrency: number | undefined;
  /** The context that the work would use, and the one that the user says the server has. */
  wantedTokens: number;
  declaredTokens?: number | undefined;
  pace?: Pace | undefined;
  /** Terms that were settled before. A process that will ask no question takes them on trust. */
  stored?: { book: TermsBook; use: 'trust' | 'check' | 'replace' } | undefined;
}

/** Settles the terms with a server. One that cannot serve is refused here, before any question is paid for. */
export async function openServerModel(
  server: ServerConnection,
  choice: ServerChoice,
  waiting: Waiting,
): Promise<AgentModel> {
  const { address } = server;
  const { signal } = waiting;
  const describe = (): Promise<ServerFacts> =>
    describeServer(server, { model: choice.model, flag: choice.flags.model }, signal);
  let facts: ServerFacts | undefined;
  try {
    facts = await untilAnswered(address, waiting, describe);
    const { spec, service } = facts;
    const call = chatCall(server, spec.name);
    const send = async (settings: Terms['settings'], filler = 0, seconds?: number): ReturnType<Probe> => {
      const prompt = probePrompt(filler);
      await choice.pace?.(prompt, replyTokensOf({ settings }), signal);
      return call(
        settings,
        prompt,
        signal,
        Math.min(seconds ?? server.timeoutSeconds, server.timeoutSeconds),
      );
    };
    const probe = remembering((settings, filler) =>
      untilAnswered(address, waiting, (seconds) => send(settings, filler, seconds)),
    );
    const told = least(facts.contextTokens, choice.declaredTokens);
    const isTrue = service.tellsContext && facts.contextTokens !== null;
    const probedTokens = isTrue ? 0 : (least(told, choice.wantedTokens) as number);
    const agreed = await agree(server, { ...facts, contextTokens: told }, probe, choice.stored, probedTokens);
    const { terms, variant } = agreed;
    const contextTokens = least(told, agreed.contextTokens);

    const watch = new ServerWatch(address, {
      async answers() {
        const breach = otherModelIn(await send(terms.settings, 0, PROBE_SECONDS), terms);
        if (breach) throw brokenTerms(address, breach);
      },
      async hasSameWeights() {
        // Any other model is known by its name alone, which each request gives.
        if (spec.revision === null && !service.answersToAnyName) return;
        const now = await describe().catch((error) =>
          error instanceof InputError ? null : Promise.reject(error),
        );
        if (hashOfValue(now?.spec ?? null) !== hashOfValue(spec))
          throw new OutageError(`${address} no longer serves the same ${spec.name}; load that model again.`);
        if (
          (now?.contextTokens ?? Number.POSITIVE_INFINITY) <
          (least(contextTokens, choice.wantedTokens) as number)
        )
          throw shrunk(address, now?.contextTokens as number);
      },
      async hasSameContext() {
        const needed = least(contextTokens, probedTokens) as number;
        const now = await probeContext(send, terms, needed);
        if (now !== null && now < needed) throw shrunk(address, now);
      },
    });
    const concurrency = choice.concurrency ?? facts.slots ?? DEFAULT_CONCURRENCY;
    const sharesContext = choice.concurrency === undefined && facts.slots === service.slotsOfOneContext;
    const { pace } = choice;
    return {
      spec: { ...spec, ...(variant > 0 && { variant }) },
      terms,
      contextTokens: contextTokens && contextTokens - (replyTokensOf(terms) - DECODING.maxReplyTokens),
      countTokens: await untilAnswered(address, waiting, () =>
        serverTokenizer(server, facts as ServerFacts, signal),
      ),
      concurrency,
      device: address,
      silence: () => watch.silence,
      ask: new ServerAgent({ address, call, terms, contextTokens, watch, concurrency, sharesContext, pace })
        .ask,
    };
  } catch (error) {
    if (!(error instanceof RequestFailure)) throw error;
    const isUnknownName = error.isRefusal && error.status !== 403;
    throw (isUnknownName && facts?.ifUnknown) || cannotServe(error, address, choice.flags);
  }
}

/** The stored terms stand for as long as the server keeps them, so that no stored answer is paid for again. */
async function agree(
  server: ServerConnection,
  { spec, service, contextTokens: told }: ServerFacts,
  probe: Probe,
  stored: ServerChoice['stored'],
  probedTokens: number,
): Promise<StoredTerms> {
  const known = (await stored?.book.list(spec)) ?? [];
  const [latest] = stored?.use === 'replace' ? [] : known;
  if (latest && stored?.use === 'trust' && latest.probedTokens >= probedTokens) return latest;
  const breach = latest && (await breachOf(latest.terms, probe));
  let terms = latest?.terms as Terms;
  if (breach !== null) {
    const room = Math.floor(least(REASONING.tokens, told && told * REASONING.share) as number);
    const settled = await settleTerms(probe, service, Math.max(room, DECODING.maxReplyTokens));
    terms = settled.terms;
    if (!readReply(settled.last.reply, 'stated').label) {
      const said = JSON.stringify(server.safeToShow(settled.last.reply.content).slice(0, 80));
      throw new InputError(
        `${spec.name} gave no label when it was simply asked for one, but said ${said}; use an instruct model, on a server that enforces a JSON schema.`,
      );
    }
    const isKnown = known.some((each) => hashOfValue(each.terms) === hashOfValue(terms));
    if (breach && !isKnown) throw brokenTerms(server.address, breach);
    const earlierKind = stored?.use === 'replace' || latest ? null : await stored?.book.confidenceKind(spec);
    if (earlierKind === 'logprobs' && terms.confidence === 'stated')
      throw brokenTerms(server.address, 'no longer gives log-probabilities');
    if (earlierKind) terms = { ...terms, confidence: earlierKind };
  }
  const extraRoom = probedTokens && replyTokensOf(terms) - DECODING.maxReplyTokens;
  const contextTokens = await probeContext(probe, terms, least(told, probedTokens + extraRoom) as number);
  const found = { terms, contextTokens, probedTokens };
  return (await stored?.book.store(spec, found, stored.use === 'replace')) ?? { ...found, variant: 0 };
}

function shrunk(address: string, tokens: number): OutageError {
  return new OutageError(
    `${address} now has a context of only ${tokens} tokens; give it its earlier context.`,
  );
}

function least(...sizes: (number | null | undefined)[]): number | null {
  const known = sizes.filter((size) => typeof size === 'number');
  return known.length > 0 ? Math.min(...known) : null;
}
