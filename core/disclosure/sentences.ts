import { endsSentence, hasWords, isTableRow } from './line.ts';

const BOUNDARY =
  /[.!?]["'”’)]{0,2}(?:\[[^\]]{1,12}\])? (?=["'“‘(•$€£]{0,2} ?[\p{Lu}\p{Lo}\d]|[a-z][A-Z])| (?=• )|[。！？]/gu;
/** These lead into a name or a number, so they end no sentence. */
const LEADS_ON =
  /(?:^|[^\p{L}])(?:mr|mrs|ms|messrs|dr|prof|hon|st|mt|ft|vs?|e\.g|i\.e|cf|approx|incl|excl|gen|gov|sen|rep)$/iu;
const LEADS_NUMBER =
  /(?:^|[^\p{L}])(?:nos?|fig|sec|art|vol|pp?|ext|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)$/iu;
/** These end a sentence only where the next word is one that opens sentences. */
const MAY_END =
  /(?:^|[^\p{L}\d&'’-])(?:inc|corp|co|ltd|cos|bros|jr|sr|etc|ph\.d|calif|mass|fla|conn|wash|\p{L})$/iu;
const OPENER =
  /^["“]?(?:The|This|These|That|Those|There|They|We|Our|It|Its|I|He|She|In|On|At|As|For|If|An?|And|But|So|Now|However|With|While|During|Under|You|All|Revenues?|Sales|Net|Total)[ ,'’]/;
const LIST_NUMBER = /^(?:item )?\(?\d{1,2}(?:\.\d{1,2})?$/i;

/** Every sentence of a cleaned text's prose, in order. Table rows, headings and speakers' names are not prose. */
export function proseSentences(text: string): string[] {
  const lines = text.split('\n').filter((line) => !isTableRow(line));
  const sentences = lines.flatMap((line) =>
    sentenceSpans(line).map(([start, end]) => line.slice(start, end).replace(/^• /, '')),
  );
  return sentences.filter(isSentence);
}

/** `[start, end)` of each sentence of one line. Only spaces lie between them. */
export function sentenceSpans(line: string): [number, number][] {
  const spans: [number, number][] = [];
  let start = 0;
  for (const { 0: boundary, index } of line.matchAll(BOUNDARY)) {
    const next = index + boundary.length;
    const before = line.slice(Math.max(start, index - 16), index);
    if (boundary === '. ' && isAbbreviation(before, line.slice(next, next + 12))) continue;
    const end = boundary.endsWith(' ') ? next - 1 : next;
    if (end > start) spans.push([start, end]);
    start = next;
  }
  if (start < line.length) spans.push([start, line.length]);
  return spans;
}

function isAbbreviation(before: string, after: string): boolean {
  if (LEADS_ON.test(before) || LIST_NUMBER.test(before)) return true;
  if (LEADS_NUMBER.test(before)) return /^\d/.test(after);
  return MAY_END.test(before) && !OPENER.test(after);
}

function isSentence(text: string): boolean {
  return hasWords(text, endsSentence(text) ? 1 : 3);
}
