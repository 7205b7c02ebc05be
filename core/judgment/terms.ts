import { memberOf } from '../panel/panel.ts';
import { agentsOf, DECODING, type Setup } from '../setup.ts';
import type { ConfidenceKind, Panel } from './judgment.ts';

/** How a model on a server is asked, and how it answers. Probe calls settle this before any question is paid for. */
export interface Terms {
  /** Every field of a request but its model and its messages. */
  settings: Record<string, unknown>;
  confidence: ConfidenceKind;
  /** The name in the model's replies, which may be more exact than the one it is asked by. */
  answersAs: string | null;
  /** The model reasons before it answers, and nothing turns that off. */
  reasons: boolean;
  /** Its replies say how many tokens of the prompt were read. */
  countsTokens: boolean;
}

/** The longest reply that these settings allow. */
export function replyTokensOf({ settings }: Pick<Terms, 'settings'>): number {
  return Number(settings.max_tokens ?? settings.max_completion_tokens ?? DECODING.maxReplyTokens);
}

/** The setting that bounds a reply, if the server takes one. */
export function lengthFieldOf({ settings }: Pick<Terms, 'settings'>): string | undefined {
  return ['max_tokens', 'max_completion_tokens'].find((name) => name in settings);
}

export function hasSchema({ settings }: Pick<Terms, 'settings'>): boolean {
  return (settings.response_format as { type?: string } | undefined)?.type === 'json_schema';
}

export const TOPICS = ['settings', 'schema', 'log-probabilities'] as const;

/** Each way in which the terms differ from the method, as the end of a sentence about the model. */
export function departuresOfTerms(
  { settings, confidence, reasons, countsTokens }: Terms,
  topics: readonly (typeof TOPICS)[number][] = TOPICS,
): string[] {
  const effort = settings.reasoning_effort ? ` with ${settings.reasoning_effort} effort` : '';
  const departures = {
    settings: [
      !('temperature' in settings) && 'takes no temperature of 0, so its answers may vary from call to call',
      !('top_p' in settings) && 'is asked without top-p',
      !('seed' in settings) && 'takes no seed',
      !countsTokens &&
        'reports no count of tokens, so no probe can show that it cuts prompts; give its context with --llm-context',
      reasons && `reasons${effort} before it answers, in up to ${replyTokensOf({ settings })} tokens`,
    ],
    schema: [
      !hasSchema({ settings }) && "takes no schema for its reply, so only the prompt gives the reply's form",
    ],
    'log-probabilities': [
      confidence === 'stated' && 'does not give log-probabilities reliably, so its stated confidence is used',
      confidence === 'logprobs' && !('top_logprobs' in settings) && "gives only its own label's probability",
    ],
  };
  return topics.flatMap((topic) => departures[topic].filter((departure) => departure !== false));
}

/** A sentence for each departure of each of a set-up's models. */
export function describeTerms(setup: Setup, panel: Partial<Panel<Terms>>): string[] {
  const sentences = agentsOf(setup).flatMap((agent) => {
    const [{ name }, terms] = [memberOf(setup.agents, agent).model, panel[agent]];
    return terms ? departuresOfTerms(terms).map((departure) => `${name} ${departure}.`) : [];
  });
  return [...new Set(sentences)];
}
