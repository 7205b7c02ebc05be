import { isMap, isScalar, isSeq, LineCounter, type ParsedNode, parseDocument } from 'yaml';
import { InputError } from '../errors.ts';
import { LABELS } from '../judgment/judgment.ts';
import { framed, PLACEHOLDER, parsePrompt } from '../judgment/prompt.ts';
import type { AgentSpec, ProfileName, Reads } from '../setup.ts';

const FRONT_MATTER = /^(\s*---[ \t]*\n(?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** A setting with no fence above it, or with one that an editor has turned into a dash. */
const STRAY_SETTING = /^[^\p{L}\p{N}]*(?:labels *:\s*[[-]|reads *: *\w+ *(?:\n|$))/iu;
export const READS = ['cut', 'whole', 'remarks', 'questions', 'answers'];
/** No server gives more alternatives for a token. */
const MOST_LABELS = 20;
const LABEL = /^[\p{L}\p{N}][\p{L}\p{N}_ -]{0,39}$/u;

/** All that an agent's file says. */
export type AgentFile = AgentSpec['prompt'] &
  Pick<AgentSpec, 'labels' | 'reads' | 'baseline'> & {
    /** `path:line` of a measure's labels, for a fault that only its model can show. */
    labelsAt?: string;
  };

type FrontMatter = Pick<AgentFile, 'labels' | 'labelsAt' | 'reads'>;

/** Optional front matter, and then a bare question or a whole prompt. */
export function parseAgentFile(content: string, origin: string, profile: ProfileName): AgentFile {
  if (content.includes('\0')) throw new InputError(`${origin} is not UTF-8 text; save it as UTF-8.`);
  const text = content.replace(/\r\n?/g, '\n');
  const at = (offset: number): string => `${origin}:${text.slice(0, offset).split('\n').length}`;
  const [head = '', yaml] = FRONT_MATTER.exec(text) ?? [];
  if (!yaml && /^\s*---[ \t]*\n\s*(?:labels|reads)\b/.test(text))
    throw new InputError(
      `${at(text.indexOf('---'))}: the front matter never ends; close it with a line of ---.`,
    );
  const settings = yaml ? parseFrontMatter(yaml, origin) : {};
  const body = text.slice(head.length).trim();
  if (body === '') throw new InputError(`${at(head.length)}: there is no question; write one.`);
  if (STRAY_SETTING.test(body))
    throw new InputError(
      `${at(text.indexOf(body, head.length))}: this would be read as the question; put the settings between two lines of exactly three hyphens (---).`,
    );
  const misspelt = /<\s*disclosures?\s*>/i.exec(text);
  if (body.includes(PLACEHOLDER))
    return { ...parsePrompt(body, at(text.lastIndexOf(PLACEHOLDER))), ...settings };
  if (misspelt)
    throw new InputError(`${at(misspelt.index)}: write ${PLACEHOLDER} exactly so, where the text goes.`);
  return { ...framed(body, profile, settings.labels), ...settings };
}

function parseFrontMatter(yaml: string, origin: string): FrontMatter {
  const lineCounter = new LineCounter();
  // Every value is text under this schema, so that `1` and `true` are labels like any other.
  const { contents, errors } = parseDocument(yaml, { schema: 'failsafe', lineCounter, prettyErrors: false });
  const at = (offset: number): string =>
    `${origin}:${lineCounter.linePos(Math.min(offset, yaml.length - 1)).line}`;
  const [error] = errors;
  if (error) throw new InputError(`${at(error.pos[0])}: this is not valid YAML (${error.message}).`);
  if (!contents || (isScalar(contents) && !contents.value)) return {};
  if (!isMap(contents))
    throw new InputError(
      `${at(contents.range[0])}: write a setting as "labels: [low, high]" or "reads: whole".`,
    );
  const settings: FrontMatter = {};
  for (const { key, value } of contents.items) {
    const place = at(key.range[0]);
    if (String(key) === 'labels') {
      const labels = labelsIn(value, place);
      const lower = labels.map((label) => label.toLowerCase());
      const isVoter = lower.length === LABELS.length && LABELS.every((label) => lower.includes(label));
      if (!isVoter) Object.assign(settings, { labels, labelsAt: place });
    } else if (String(key) === 'reads') {
      if (!READS.includes(String(value)))
        throw new InputError(`${place}: reads must be one of ${READS.join(', ')}, and not "${value}".`);
      if (String(value) !== 'cut') settings.reads = String(value) as Reads;
    } else throw new InputError(`${place}: "${key}" is not a setting; an agent has labels and reads.`);
  }
  return settings;
}

function labelsIn(node: ParsedNode | null, place: string): string[] {
  if (!isSeq(node) || node.items.length < 2 || node.items.length > MOST_LABELS)
    throw new InputError(`${place}: labels must list 2 to ${MOST_LABELS} labels, as in [low, medium, high].`);
  const labels = node.items.map((item) => String(item).trim());
  const odd = labels.find((label) => !LABEL.test(label));
  if (odd !== undefined)
    throw new InputError(
      `${place}: "${odd}" cannot be a label; use a word, a few words or a whole number from 0 to 9, without punctuation.`,
    );
  const firstWords = labels.map((label) => label.toLowerCase().split(/[ _-]/)[0] as string);
  requireDistinctStarts(labels, place, (a, b) =>
    (firstWords[a] as string).startsWith(firstWords[b] as string),
  );
  return labels;
}

/** A label's probability is read at its first token. `beginsAs` takes the positions of two labels. */
export function requireDistinctStarts(
  labels: string[],
  place: string,
  beginsAs: (a: number, b: number) => boolean,
): void {
  for (const [a, label] of labels.entries()) {
    const twin = labels.find((_, b) => a !== b && beginsAs(a, b));
    if (twin === undefined) continue;
    throw new InputError(
      `${place}: the labels "${label}" and "${twin}" begin alike, so the model's tokens cannot tell them apart; give each a first word of its own, or rate from 0 to 9 at most.`,
    );
  }
}
