import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { InputError, OutageError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { readReply } from '../../../core/judgment/reply.ts';
import { replyTokensOf, type Terms } from '../../../core/judgment/terms.ts';
import { DECODING } from '../../../core/setup.ts';
import type { Database } from '../../../db/database.ts';
import { confidenceKindOf, listTerms, type StoredTerms, storeTerms } from '../../../db/runs/terms.ts';
import type { ServerFacts } from './describe-server.ts';
import { RequestFailure } from './request-failure.ts';
import type { ServerConnection } from './server-connection.ts';
import { breachOf, brokenTerms, FILLER, type Probe, SHORT_FILLERS, settleTerms } from './settle-terms.ts';

/** For a model that must reason: this many tokens, but no more than this share of its context. */
const REASONING = { tokens: 4096, share: 0.25 };

/** Terms that were settled before. A process that will ask no question takes them on trust. */
export interface KnownTerms {
  db: Database;
  use: 'trust' | 'check' | 'replace';
}

/** The stored terms stand for as long as the server keeps them, so that no stored answer is paid for again. */
export async function agreeTerms(
  server: ServerConnection,
  { spec, traits, contextTokens: told }: ServerFacts,
  probe: Probe,
  stored: KnownTerms | undefined,
  probedTokens: number,
): Promise<StoredTerms> {
  const broken = (how: string): Error => new OutageError(`${server.address}: ${brokenTerms(how)}.`);
  const known = stored ? await listTerms(stored.db, spec) : [];
  const [latest] = stored?.use === 'replace' ? [] : known;
  if (latest && stored?.use === 'trust' && latest.probedTokens >= probedTokens) return latest;
  const breach = latest && (await breachOf(latest.terms, probe));
  let terms = latest?.terms as Terms;
  if (breach !== null) {
    const room = Math.floor(least(REASONING.tokens, told && told * REASONING.share) as number);
    const settled = await settleTerms(probe, traits, Math.max(room, DECODING.maxReplyTokens));
    terms = settled.terms;
    if (!readReply(settled.last.reply, 'stated').label) {
      const said = JSON.stringify(server.safeToShow(settled.last.reply.content).slice(0, 80));
      throw new InputError(
        `${spec.name} gave no label when it was simply asked for one, but said ${said}; use an instruct model, on a server that enforces a JSON schema.`,
      );
    }
    const isKnown = known.some((each) => hashOfValue(each.terms) === hashOfValue(terms));
    if (breach && !isKnown) throw broken(breach);
    const earlierKind =
      !stored || stored.use === 'replace' || latest ? null : await confidenceKindOf(stored.db, spec);
    if (earlierKind === 'logprobs' && terms.confidence === 'stated')
      throw broken('no longer gives log-probabilities');
    if (earlierKind) terms = { ...terms, confidence: earlierKind };
  }
  const extraRoom = probedTokens && replyTokensOf(terms) - DECODING.maxReplyTokens;
  const contextTokens = await probeContext(probe, terms, least(told, probedTokens + extraRoom) as number);
  const found = { terms, contextTokens, probedTokens };
  return stored ? storeTerms(stored.db, spec, found, stored.use === 'replace') : { ...found, variant: 0 };
}

/** Of those that are known. */
export function least(...sizes: (number | null | undefined)[]): number | null {
  const known = sizes.filter((size) => typeof size === 'number');
  return known.length > 0 ? Math.min(...known) : null;
}

const [, SHORT_FILLER] = SHORT_FILLERS;
const FEWEST_TOKENS = 1024;
/** Left free, since the long probe's length is worked out from a short one's. */
const MARGIN = 0.98;

/**
 * The context that the server really has, where that is under `tokens`; otherwise null. Short probes give the tokens
 * in a sentence of filler, so a long probe that is counted as fewer than it must have was cut.
 */
export async function probeContext(probe: Probe, terms: Terms, tokens: number): Promise<number | null> {
  if (tokens < FEWEST_TOKENS) return null;
  const countOf = async (filler: number): Promise<number> =>
    (await probe(terms.settings, filler)).reply.promptTokens ?? 0;
  const frame = await countOf(0);
  const counted = ((await countOf(SHORT_FILLER)) - frame) / SHORT_FILLER;
  const perSentence = counted > 0 ? counted : estimateTokens(FILLER);
  let context: number | null = null;
  for (let size = tokens; size >= FEWEST_TOKENS; ) {
    const filler = Math.floor(((size - replyTokensOf(terms)) * MARGIN - frame) / perSentence);
    if (filler <= SHORT_FILLER) break;
    try {
      const read = await countOf(filler);
      return counted > 0 && read > 0 && read < (frame + filler * perSentence) * MARGIN ? read : context;
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      size = (error.isTooLong && limitIn(error.message, size, replyTokensOf(terms))) || Math.floor(size / 2);
      // A prompt that fails in any other way is not cut in silence, and a row of its length will fail by name.
      if (error.isTooLong) context = size;
    }
  }
  return context;
}

/** A refusal names the limit among larger numbers, such as the prompt's own length. The next probe checks it. */
function limitIn(message: string, size: number, replyTokens: number): number | undefined {
  const numbers = (message.match(/\d[\d,]*/g) ?? []).map((digits) => Number(digits.replaceAll(',', '')));
  const possible = numbers.filter((n) => n >= FEWEST_TOKENS && n < size && n !== replyTokens);
  return possible.length > 0 ? Math.min(...possible) : undefined;
}
