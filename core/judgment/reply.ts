import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { z } from 'zod';
import { jsonOrNull } from '../json.ts';
import {
  type Answer,
  type Judgment,
  LABELS,
  type Label,
  type LabelProbabilities,
  type Reply,
  type TokenLogprob,
} from './judgment.ts';
import { findLabelTokens, type LabelTokens, labelConfidence, labelProbabilities } from './label-tokens.ts';

/** The label comes first, so that no rationale has steered its probability. */
export const ReplySchema = z.strictObject({
  label: z.enum(LABELS),
  rationale: z.string(),
  confidence: z.number(),
});

const LABEL_FIRST = new RegExp(`^\\s*(\\{\\s*"label"\\s*:\\s*")(${LABELS.join('|')})"`);

const UNKNOWN: LabelProbabilities = { positive: null, neutral: null, negative: null };

/** What stands after two replies that break the schema. Nothing else ever becomes neutral. */
export const VIOLATION: Judgment = {
  label: 'neutral',
  confidence: 0,
  rationale: '',
  confidenceSource: 'violation',
  probabilities: UNKNOWN,
};

export interface ReadReply {
  /** Null when the reply breaks the schema. */
  judgment: Judgment | null;
  /** The reply to store: every token's log-probability, with alternatives only for the label's tokens. */
  reply: Reply;
}

export function readReply(reply: Reply): ReadReply {
  const parsed = ReplySchema.safeParse(jsonOrNull(reply.content));
  if (!parsed.success) return { judgment: null, reply: withAlternativesFor([], reply) };
  const { label, rationale, confidence: stated } = parsed.data;
  const found = findLabelTokens(reply.logprobs ?? [], textBeforeLabel(reply.content), label);
  const judgment: Judgment = found
    ? { ...fromLogprobs(found, label), rationale }
    : {
        label,
        rationale,
        confidence: Math.min(Math.max(stated, 0), 1),
        confidenceSource: 'stated',
        probabilities: UNKNOWN,
      };
  return { judgment, reply: withAlternativesFor(found?.tokens ?? [], reply) };
}

/** A reply that was stopped after its label. Null without the label's log-probabilities, since it states no confidence. */
export function readLabel(reply: Reply): Answer | null {
  const [, before = '', label] = LABEL_FIRST.exec(reply.content) ?? [];
  const found = label && findLabelTokens(reply.logprobs ?? [], before, label as Label);
  if (!found) return null;
  const replies = [withAlternativesFor(found.tokens, reply)];
  return { ...fromLogprobs(found, label as Label), rationale: null, replies };
}

function fromLogprobs(found: LabelTokens, label: Label): Omit<Judgment, 'rationale'> {
  const [confidence, probabilities] = [labelConfidence(found), labelProbabilities(found, label)];
  return { label, confidence, confidenceSource: 'logprobs', probabilities };
}

/** Up to and including the opening quote of the label's value, wherever the key stands. */
function textBeforeLabel(json: string): string {
  const usual = LABEL_FIRST.exec(json)?.[1];
  if (usual) return usual;
  const root = parseTree(json);
  const value = root && findNodeAtLocation(root, ['label']);
  return json.slice(0, (value?.offset ?? 0) + 1).trimStart();
}

function withAlternativesFor(kept: TokenLogprob[], reply: Reply): Reply {
  const logprobs = reply.logprobs?.map((entry) =>
    kept.includes(entry) ? entry : { token: entry.token, logprob: entry.logprob },
  );
  return { ...reply, logprobs: logprobs ?? null };
}
