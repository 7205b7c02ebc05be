import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { z } from 'zod';
import {
  type ConfidenceKind,
  type Judgment,
  LABELS,
  type Label,
  type LabelProbabilities,
  type Reply,
  type TokenLogprob,
} from './judgment.ts';
import { findLabelTokens, labelConfidence, labelProbabilities } from './label-tokens.ts';

/** The label comes first, so that no rationale has steered its probability. */
export const ReplySchema = z.strictObject({
  label: z.enum(LABELS),
  rationale: z.string(),
  confidence: z.number(),
});

const UNKNOWN: LabelProbabilities = { positive: null, neutral: null, negative: null };

/** What the paper puts in place of two replies without a label. Only its profile stores this, and flags the row. */
export const VIOLATION: Judgment = {
  label: 'neutral',
  confidence: 0,
  rationale: '',
  confidenceSource: 'violation',
  probabilities: UNKNOWN,
};

/** Up to the end of the model's thoughts, or to the end of a reply that never finishes them. */
const THOUGHTS =
  /^.*(?:<\/(?:think|thinking|thought|reasoning)>|\[\/THINK\]|<\|channel\|>final)|^\s*(?:<(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>).*/s;
const LABEL_FIELD = /(?<!\\)"label"\s*:\s*"([^"]*)/g;
/** A value is followed by the next key or by the end. In a quoted template it is followed by `| "neutral"` or `...`. */
const AFTER_A_VALUE = /^(?:"\s*(?:,\s*)?(?:["}]|$)|$)/;
const PLACEHOLDER = /[|/<]|\.\.\.| or /;
/** A number that nothing follows may have lost its last digits. */
const STATED = /(?<!\\)"confidence"\s*:\s*"?(-?[\d.]+(?:e[+-]?\d+)?)\s*(%?)"?\s*[,}]/i;
const MOST_BRACES_BEFORE = 20;

export interface ReadReply {
  label: Label | null;
  /** Null without a label, or without a confidence of the kind that was asked for. */
  judgment: Judgment | null;
  /** The reply to store: every token's log-probability, with alternatives only for the label's tokens. */
  reply: Reply;
}

/** Reads the JSON object out of whatever surrounds it, also where the reply was cut short after its label. */
export function readReply(reply: Reply, kind: ConfidenceKind): ReadReply {
  const said = findObject(reply.content);
  if (!said) return { label: null, judgment: null, reply: withAlternativesFor([], reply) };
  const { json, tree, labelAt, spelling } = said;
  const label = spelling.toLowerCase() as Label;
  const found =
    kind === 'logprobs' ? findLabelTokens(reply.logprobs ?? [], json.slice(0, labelAt), spelling) : null;
  const confidence = kind === 'logprobs' ? found && labelConfidence(found) : statedConfidence(json);
  const judgment =
    confidence === null
      ? null
      : {
          label,
          confidence,
          rationale: rationaleIn(json, tree),
          confidenceSource: kind,
          probabilities: found ? labelProbabilities(found, spelling) : UNKNOWN,
        };
  return { label, judgment, reply: withAlternativesFor(found?.tokens ?? [], reply) };
}

/** Whether the model wrote any thoughts before its answer. An empty pair of tags holds none. */
export function hasThoughts(content: string): boolean {
  return /\w/.test(THOUGHTS.exec(content)?.[0].replace(/<[^>]*>|\[\/?THINK\]/g, '') ?? '');
}

/** Null unless the reply gives one label and no other, as a field of an object. */
function findObject(content: string): { json: string; tree: Node; labelAt: number; spelling: string } | null {
  // A rationale may itself mention a tag.
  const text =
    /^\s*\{/.test(content) && !/<\/think>\s*[{`]/.test(content) ? content : content.replace(THOUGHTS, '');
  const fields = [...text.matchAll(LABEL_FIELD)].filter(
    ({ index, 0: field, 1: value }) =>
      !PLACEHOLDER.test(value as string) && AFTER_A_VALUE.test(text.slice(index + field.length)),
  );
  const [first] = fields;
  const spelling = first?.[1] ?? '';
  const label = spelling.toLowerCase();
  if (!first || !LABELS.includes(label as Label)) return null;
  if (fields.some(([, other]) => other?.toLowerCase() !== label)) return null;
  const braces = [...text.slice(0, first.index).matchAll(/\{/g)].slice(-MOST_BRACES_BEFORE);
  for (const { index } of braces.reverse()) {
    const json = text.slice(index);
    const labelAt = first.index + first[0].length - spelling.length - index;
    const tree = parseTree(json);
    if (tree && findNodeAtLocation(tree, ['label'])?.offset === labelAt - 1)
      return { json, tree, labelAt, spelling };
  }
  return null;
}

function rationaleIn(json: string, tree: Node): string {
  const node = findNodeAtLocation(tree, ['rationale']);
  if (typeof node?.value !== 'string' || node.value === '') return '';
  const isWhole = json[node.offset + node.length - 1] === '"';
  return isWhole ? node.value : `${node.value.trimEnd()}…`;
}

/** From 2 upwards a number is a percentage. Between 1 and 2 it is a probability that overshoots. */
function statedConfidence(json: string): number | null {
  const [, digits, percent] = STATED.exec(json) ?? [];
  const stated = Number(digits);
  if (Number.isNaN(stated)) return null;
  return Math.min(Math.max(percent || stated >= 2 ? stated / 100 : stated, 0), 1);
}

function withAlternativesFor(kept: TokenLogprob[], reply: Reply): Reply {
  const logprobs = reply.logprobs?.map((entry) =>
    kept.includes(entry) ? entry : { token: entry.token, logprob: entry.logprob },
  );
  return { ...reply, logprobs: logprobs ?? null };
}
