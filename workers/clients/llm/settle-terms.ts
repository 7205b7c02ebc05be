import type { ConfidenceKind } from '../../../core/judgment/judgment.ts';
import { readReply, replyFormat } from '../../../core/judgment/reply.ts';
import type { Terms } from '../../../core/judgment/terms.ts';
import { DECODING } from '../../../core/setup.ts';
import type { Completed } from './chat-call.ts';
import { RequestFailure } from './request-failure.ts';
import type { ServerTraits } from './server-traits.ts';

type Settings = Terms['settings'];

/** Sends a probe, whose prompt holds `filler` sentences beside the request for a reply. */
export type Probe = (settings: Settings, filler?: number) => Promise<Completed>;

/** One thing that a request says, in the forms to try, the best first. The last is to leave it out. */
interface Setting {
  /** Matches a refusal that is about it. */
  named: RegExp;
  forms: Settings[];
}

const EFFORTS = ['none', 'minimal', 'low'];

export const FILLER = 'Sales and costs were as expected in the period. ';
/** Log-probabilities count only if the replies to all these probes have them, and as gone if none has. */
export const SHORT_FILLERS = [0, 16, 1] as const;

/** It begins with its length, so that no server leaves a cached start out of its count of tokens. */
export function probePrompt(filler = 0): string {
  return `Test ${filler}. ${FILLER.repeat(filler)}Reply with this JSON object and nothing else: {"label": "neutral", "rationale": "None.", "confidence": 1}`;
}

/** Sends each distinct probe until it has had one reply. */
export function remembering(probe: Probe): Probe {
  const replies = new Map<string, Completed>();
  return async (settings, filler = 0) => {
    const key = JSON.stringify([settings, filler]);
    const reply = replies.get(key) ?? (await probe(settings, filler));
    replies.set(key, reply);
    return reply;
  };
}

/** Finds the request nearest to the method's that the server takes, and how the model answers it. */
export async function settleTerms(
  probe: Probe,
  traits: ServerTraits,
  reasoningTokens: number,
): Promise<{ terms: Terms; last: Completed }> {
  const attempt = (efforts: string[], replyTokens: number): ReturnType<typeof negotiate> =>
    negotiate(probe, settingsToTry(traits, efforts, replyTokens));
  let agreed = await attempt(traits.reasonsUnasked ? EFFORTS.slice(0, 1) : [], DECODING.maxReplyTokens);
  if (agreed.last.reasoned && !traits.reasonsUnasked)
    agreed = await attempt(EFFORTS.slice(0, 1), DECODING.maxReplyTokens);
  const reasons = agreed.last.reasoned;
  if (reasons) agreed = await attempt(EFFORTS.slice(1), reasoningTokens);
  const { settings, last } = agreed;
  let confidence: ConfidenceKind = 'logprobs';
  for (const filler of SHORT_FILLERS) {
    if (confidence === 'stated') break;
    const answered = await acceptance(probe, settings, filler);
    if (answered instanceof RequestFailure || !hasLogprobs(answered)) confidence = 'stated';
  }
  return {
    terms: {
      settings,
      confidence,
      answersAs: last.answersAs,
      reasons,
      countsTokens: Boolean(last.reply.promptTokens),
    },
    last,
  };
}

/** Says how the server now departs from terms that were settled before, or gives null if it keeps them. */
export async function breachOf(terms: Terms, probe: Probe): Promise<string | null> {
  for (const filler of SHORT_FILLERS) {
    const answered = await acceptance(probe, terms.settings, filler);
    if (answered instanceof RequestFailure) return `now refuses the request (${answered.message})`;
    const renamed = otherModelIn(answered, terms);
    if (renamed || terms.confidence === 'stated' || hasLogprobs(answered)) return renamed;
  }
  return 'no longer gives log-probabilities';
}

/** `breach` is what the server now does, as `breachOf` words it. */
export function brokenTerms(breach: string): string {
  return `it ${breach}; restore that, or give --llm-new-terms to score anew with the server as it is`;
}

export function otherModelIn({ answersAs }: Completed, terms: Terms): string | null {
  const isOther = answersAs !== null && terms.answersAs !== null && answersAs !== terms.answersAs;
  return isOther ? `now answers as ${answersAs}, and no longer as ${terms.answersAs}` : null;
}

/** The most needed first. Of two that a server will not take together, the later one goes. */
function settingsToTry({ extras, kind }: ServerTraits, efforts: string[], replyTokens: number): Setting[] {
  const setting = (named: string, ...forms: Settings[]): Setting => ({
    named: new RegExp(named, 'i'),
    forms: [...forms, {}],
  });
  const lengths = [{ max_tokens: replyTokens }, { max_completion_tokens: replyTokens }];
  return [
    setting('max_(completion_)?tokens', ...(kind === 'openai' ? lengths.reverse() : lengths)),
    setting('reasoning|think', ...efforts.map((effort) => ({ reasoning_effort: effort }))),
    setting('temperature', { temperature: DECODING.temperature }),
    setting('log_?prob', { logprobs: true, top_logprobs: 5 }, { logprobs: true }),
    setting(
      'response_format|json_schema|json_object|structured output',
      { response_format: replyFormat() },
      { response_format: { type: 'json_object' } },
    ),
    setting('seed', { seed: DECODING.seed }),
    setting('top_p', { top_p: DECODING.topP }),
    ...Object.entries(extras).map(([name, value]) => setting(`\\b${name}\\b`, { [name]: value })),
  ];
}

/** After each refusal, the setting at fault takes its next form. */
async function negotiate(probe: Probe, all: Setting[]): Promise<{ settings: Settings; last: Completed }> {
  const settingsOf = (some: Setting[]): Settings => Object.assign({}, ...some.map(({ forms }) => forms[0]));
  /** For a refusal that names nothing. The first `cleared` settings are known to be taken together. */
  let cleared = -1;
  const findCulprit = async (refusal: RequestFailure): Promise<Setting> => {
    for (; cleared < all.length; cleared++) {
      const next = all[cleared];
      if (next?.forms.length === 1) continue;
      const answered = await acceptance(probe, settingsOf(all.slice(0, cleared + 1)));
      if (answered instanceof RequestFailure) return next ?? Promise.reject(answered);
    }
    throw refusal;
  };
  for (;;) {
    const settings = settingsOf(all);
    const last = await acceptance(probe, settings);
    if (!(last instanceof RequestFailure)) return { settings, last };
    const named = all.findLast(({ named, forms }) => forms.length > 1 && named.test(last.message));
    (named ?? (await findCulprit(last))).forms.shift();
  }
}

/** A refusal counts only when it comes twice, since what is dropped here is dropped for good. */
async function acceptance(probe: Probe, settings: Settings, filler = 0): Promise<Completed | RequestFailure> {
  for (let tries = 1; ; tries++) {
    try {
      return await probe(settings, filler);
    } catch (error) {
      if (!(error instanceof RequestFailure && error.isRefusal)) throw error;
      if (tries === 2) return error;
    }
  }
}

/** A probe's reply may lack a label, and still show whether the server gives log-probabilities. */
function hasLogprobs({ reply }: Completed): boolean {
  const { label, judgment } = readReply(reply, 'logprobs');
  return label ? judgment !== null : Boolean(reply.logprobs?.length);
}
