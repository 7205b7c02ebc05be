import type { Cut } from '../../../core/disclosure/disclosure.ts';
import { isTableRow } from '../../../core/disclosure/line.ts';
import { proseSentences } from '../../../core/disclosure/sentences.ts';
import { likeliestLabel } from '../../../core/judgment/tone.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import type { ScoredSentences } from '../../../db/results/sentence-tones.ts';

/** `[start, end)` of a text, and how to mark it. */
type Span = [start: number, end: number, mark: (content: Content) => Content];

export function withMatches(text: string, pattern: string | undefined): Content {
  return marked(text, 0, text.length, [matchesIn(text, pattern)]);
}

/** A cleaned text with the tone of its sentences, what the budget cut, and what a search matched. */
export function markedText(
  text: string,
  {
    tones,
    removed,
    pattern,
  }: { tones: ScoredSentences; removed: Cut['removed']; pattern: string | undefined },
): Content {
  let offset = 0;
  return text.split('\n').map((line) => {
    const start = offset;
    offset += line.length + 1;
    const cuts = removed
      .filter(([from, to]) => from < start + line.length && to > start)
      .map(
        ([from, to]): Span => [
          from - start,
          to - start,
          (content) => html`<i class="cut" title="The agents did not read this">${content}</i>`,
        ],
      );
    const unread = cuts.some(([from, to]) => from <= 0 && to >= line.length);
    const kinds = [isTableRow(line) && 'cells', unread && 'unread'].filter(Boolean).join(' ');
    const layers = [tonesIn(line, tones), cuts, matchesIn(line, pattern)];
    return html`<p dir="auto" class="${kinds}">${marked(line, 0, line.length, layers)}</p>\n`;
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
