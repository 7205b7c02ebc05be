import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { z } from 'zod';
import { type ConfidenceKind, LABELS, type Measured, type Reply, type TokenLogprob } from './judgment.ts';
import {
  findLabelTokens,
  labelConfidence,
  labelProbabilities,
  unknownProbabilities,
} from './label-tokens.ts';

export const REPLY_OPENING = '{"label": "';

/** The label comes first, so that no rationale has steered its probability. */
export function replyFormat(labels: readonly string[] = LABELS): object {
  const reply = z.strictObject({ label: z.enum(labels), rationale: z.string(), confidence: z.number() });
  const { $schema: _, ...schema } = z.toJSONSchema(reply);
  return { type: 'json_schema', json_schema: { name: 'judgment', strict: true, schema } };
}

/** What the paper puts in place of two replies without a label. Only its profile stores this, and flags the row. */
export const VIOLATION: Measured = {
  label: 'neutral',
  confidence: 0,
  rationale: '',
  confidenceSource: 'violation',
  probabilities: unknownProbabilities(LABELS),
};

/** Up to the end of the model's thoughts, or to the end of a reply that never finishes them. */
const THOUGHTS =
  /^.*(?:<\/(?:think|thinking|thought|reasoning)>|\[\/THINK\]|<\|channel\|>final)|^\s*(?:<(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>).*/s;
const LABEL_FIELD = /(?<!\\)"label"\s*:\s*"([^"]*)/g;
/** Without a schema, a model may write a rating with no quotes. */
const RATING_FIELD = /(?<!\\)"label"\s*:\s*(\d+)(?=\s*[,}])/g;
/** A value is followed by the next key or by the end. In a quoted template it is followed by `| "neutral"` or `...`. */
const AFTER_A_VALUE = /^(?:"\s*(?:,\s*)?(?:["}]|$)|$)/;
const PLACEHOLDER = /[|/<]|\.\.\.| or /;
/** A number that nothing follows may have lost its last digits. */
const STATED = /(?<!\\)"confidence"\s*:\s*"?(-?[\d.]+(?:e[+-]?\d+)?)\s*(%?)"?\s*[,}]/i;
const MOST_BRACES_BEFORE = 20;

export interface ReadReply {
  label: string | null;
  /** Null without a label, or without a confidence of the kind that was asked for. */
  judgment: Measured | null;
  /** The reply to store: every token's log-probability, with alternatives only for the label's tokens. */
  reply: Reply;
}

/** Reads the JSON object out of whatever surrounds it, also where the reply was cut short after its label. */
export function readReply(reply: Reply, kind: ConfidenceKind, labels: readonly string[] = LABELS): ReadReply {
  const said = findObject(reply.content, labels);
  if (!said) return { label: null, judgment: null, reply: withAlternativesFor([], reply) };
  const { json, tree, labelAt, label, spelling } = said;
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
          probabilities: found ? labelProbabilities(found, said, labels) : unknownProbabilities(labels),
        };
  return { label, judgment, reply: withAlternativesFor(found?.tokens ?? [], reply) };
}

/** Whether the model wrote any thoughts before its answer. An empty pair of tags holds none. */
export function hasThoughts(content: string): boolean {
  return /\w/.test(THOUGHTS.exec(content)?.[0].replace(/<[^>]*>|\[\/?THINK\]/g, '') ?? '');
}

interface Said {
  json: string;
  tree: Node;
  labelAt: number;
  label: string;
  spelling: string;
}

/** Null unless the reply gives one label and no other, as a field of an object. */
function findObject(content: string, labels: readonly string[]): Said | null {
  // A rationale may itself mention a tag.
  const text =
    /^\s*\{/.test(content) && !/<\/think>\s*[{`]/.test(content) ? content : content.replace(THOUGHTS, '');
  const labelOf = (spelling = ''): string | undefined =>
    labels.find((label) => label.toLowerCase() === spelling.toLowerCase());
  const quoted = [...text.matchAll(LABEL_FIELD)].filter(
    ({ index, 0: field, 1: value }) =>
      (labelOf(value) || !PLACEHOLDER.test(value as string)) &&
      AFTER_A_VALUE.test(text.slice(index + field.length)),
  );
  const fields = [...quoted, ...[...text.matchAll(RATING_FIELD)].filter(([, value]) => labelOf(value))];
  const [first] = fields;
  const spelling = first?.[1] ?? '';
  const label = labelOf(spelling);
  if (!first || !label) return null;
  if (fields.some(([, other]) => labelOf(other) !== label)) return null;
  const braces = [...text.slice(0, first.index).matchAll(/\{/g)].slice(-MOST_BRACES_BEFORE);
  for (const { index } of braces.reverse()) {
    const json = text.slice(index);
    const labelAt = first.index + first[0].length - spelling.length - index;
    const tree = parseTree(json);
    if (tree && findNodeAtLocation(tree, ['label'])?.offset === labelAt - Number(quoted.includes(first)))
      return { json, tree, labelAt, label, spelling };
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
