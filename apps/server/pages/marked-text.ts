import type { CallPart, CallTurn } from '../../../core/disclosure/calls/parts.ts';
import type { Cut } from '../../../core/disclosure/disclosure.ts';
import { isTableRow } from '../../../core/disclosure/line.ts';
import { proseSentences } from '../../../core/disclosure/sentences.ts';
import { likeliestLabel } from '../../../core/judgment/tone.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import type { ScoredSentences } from '../../../db/results/sentence-tones.ts';

/** `[start, end)` of a text, and how to mark it. */
type Span = [start: number, end: number, mark: (content: Content) => Content];

/** The id of a text's first match. */
export const FIRST_MATCH = 'match';

/** The id of a part's first turn. */
export function partAnchor(part: CallPart): string {
  return `part-${part}`;
}

export function withMatches(text: string, pattern: string | undefined): Content {
  return marked(text, 0, text.length, [matchesIn(text, pattern)]);
}

interface Markings {
  tones: ScoredSentences;
  removed: Cut['removed'];
  pattern: string | undefined;
  turns?: CallTurn[];
  /** Where the text begins in the one that the cuts and turns are of. */
  from?: number;
}

/** A cleaned text with the tone of its sentences, what the budget cut, a call's parts, and what a search matched. */
export function markedText(
  text: string,
  { tones, removed, pattern, turns = [], from = 0 }: Markings,
): Content {
  const cuts = removed.map(
    ([start, end]): Span => [
      start - from,
      end - from,
      (content) => html`<i class="cut" title="The agents did not read this">${content}</i>`,
    ],
  );
  const matches = matchesIn(text, pattern);
  // A match may be marked in several pieces, so its first character alone bears the id.
  const anchors = matches
    .slice(0, 1)
    .map(
      ([first]): Span => [
        first,
        first + ((text.codePointAt(first) as number) > 0xffff ? 2 : 1),
        (content) => html`<span id="${FIRST_MATCH}">${content}</span>`,
      ],
    );
  const seen = new Set<CallPart>();
  let [offset, lastPart] = [0, null as CallPart | null];
  return text.split('\n').map((line) => {
    const [start, end] = [offset, offset + line.length];
    offset = end + 1;
    const inLine = (spans: Span[]): Span[] =>
      spans.flatMap(([first, last, mark]): Span[] =>
        first < end && last > start ? [[first - start, last - start, mark]] : [],
      );
    const part = turns.find((turn) => turn.start <= from + start && from + start < turn.end)?.part ?? null;
    const label =
      part !== null &&
      part !== lastPart &&
      html`<h3 class="part"${!seen.has(part) && html` id="${partAnchor(part)}"`}>${part}</h3>`;
    if (part) seen.add(part);
    lastPart = part;
    const unread = cuts.some(([first, last]) => first <= start && last >= end);
    const kinds = [isTableRow(line) && 'cells', unread && 'unread', part].filter(Boolean).join(' ');
    const layers = [tonesIn(line, tones), inLine(cuts), inLine(matches), inLine(anchors)];
    return html`${label}<p dir="auto" class="${kinds}">${marked(line, 0, line.length, layers)}</p>\n`;
  });
}

function tonesIn(line: string, tones: ScoredSentences): Span[] {
  let end = 0;
  const pieces =
    tones.size === 0 ? [] : proseSentences(line).flatMap((sentence) => tones.get(sentence) ?? []);
  return pieces.flatMap((piece): Span[] => {
    const start = line.indexOf(piece.text, end);
    end = start + piece.text.length;
    const label = likeliestLabel(piece);
    const title = `${label}, ${piece.probabilities[label].toFixed(2)}`;
    if (label === 'neutral') return [];
    return [[start, end, (content) => html`<span class="tone ${label}" title="${title}">${content}</span>`]];
  });
}

function matchesIn(text: string, pattern: string | undefined): Span[] {
  if (!pattern) return [];
  return [...text.matchAll(new RegExp(pattern, 'gu'))].map(({ index, 0: match }) => [
    index,
    index + match.length,
    (content) => html`<mark>${content}</mark>`,
  ]);
}

/** Each layer's spans are in order and apart. A span is split where it crosses the edge of an earlier layer's. */
function marked(text: string, start: number, end: number, [spans, ...inner]: Span[][]): Content {
  if (!spans || start === end) return text.slice(start, end);
  const parts: Content[] = [];
  let at = start;
  for (const [from, to, mark] of spans.filter(([from, to]) => from < end && to > start)) {
    const [first, last] = [Math.max(from, start), Math.min(to, end)];
    parts.push(marked(text, at, first, inner), mark(marked(text, first, last, inner)));
    at = last;
  }
  return [...parts, marked(text, at, end, inner)];
}
