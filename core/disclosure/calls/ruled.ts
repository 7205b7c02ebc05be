import { tidy } from '../characters.ts';
import { endsSentence } from '../line.ts';
import { QUESTIONS_HEADING, QUESTIONS_PART, type Turn, turnLines } from './turns.ts';

const RULE = /^(?:[-=]{20,}|\.{20}[. ]*)$/;
const STREET_EVENTS = /[-=]{20}\s{1,9}[^\n]{1,300}\[\d{1,4}\]\s{1,200}-{20}/;
const NUMBERED_SPEAKER = /^(.{1,300}?) ?\[\d{1,4}\]$/;
const NAME_END = /, (?!(?:Jr|Sr|I{2,3}|IV|Ph\.?D|M\.?D|CFA)\b)/;
const CALL_STREET = /MANAGEMENT DISCUSSION SECTION *[\r\n]/;
const CALL_STREET_MARGIN =
  /^(?:1-877-FACTSET|www\.callstreet\.com|(?:\d+ )?Copyright .{0,40}CallStreet|Total Pages: |\d{1,3}$|[QA]$)/;
const CALL_STREET_TITLE = /(?:Corrected|Raw) Transcript|\b\d\d-[A-Z][a-z]{2}-\d{4}\b/g;
/** `Operator: ...`, or `<Q - Name - Firm>: ...` in older transcripts. */
const INLINE_SPEAKER = /^(?:(Operator)|<([QA])(?: [-–] ([^>]{1,99}?))?(?: [-–] ([^>]{1,199}))?>): ?(.*)$/;
const HEADING =
  /^(?:presentation|transcript|management discussion section|questions? and answers?(?: section)?)$/i;
const LEGAL_NOTES = /^(?:Definitions|Disclaimer)$/;

/** The lines of a call whose turns stand between rules, as StreetEvents and FactSet print them; null for any other text. */
export function ruledCallLines(text: string): string[] | null {
  const isCallStreet = CALL_STREET.test(text) && /\.{20}|^\s?<[QA] [-–] /m.test(text);
  if (!isCallStreet && !(text.includes('-'.repeat(20)) && STREET_EVENTS.test(text))) return null;
  if (/<\/(?:p|div|pre)>/i.test(text)) return null;
  const lines = text
    .split(/\r\n?|[\n\f]/)
    .map(tidy)
    .filter(Boolean);
  return isCallStreet ? callStreetLines(lines) : streetEventsLines(lines);
}

/** A speaker is a numbered line below a rule: `Name, Firm - Role [12]`. */
function streetEventsLines(lines: string[]): string[] {
  const call = new Call();
  for (const [at, line] of lines.entries()) {
    const isRuled = RULE.test(lines[at - 1] ?? '');
    const label = isRuled && NUMBERED_SPEAKER.exec(line)?.[1];
    if (isRuled && LEGAL_NOTES.test(line) && call.hasBegun) break;
    if (label) {
      const end = label.search(NAME_END);
      const role = label.slice(end + 2).replace(/^- /, '');
      call.begin(end < 0 ? { speaker: label } : { speaker: label.slice(0, end), role });
    } else if (isRuled && HEADING.test(line)) call.heading(line);
    else if (!RULE.test(line)) call.add(line);
  }
  return call.lines();
}

/** Below each rule stand a name and then a role, unless the speaker opens the line. */
function callStreetLines(printed: string[]): string[] {
  const start = Math.max(0, printed.indexOf('MANAGEMENT DISCUSSION SECTION'));
  const untitled = (line: string): string => line.replace(CALL_STREET_TITLE, '').trim();
  // The lines above the roster come again at the top of each page.
  const cover = printed.slice(0, start).filter((line) => !CALL_STREET_MARGIN.test(line) && !RULE.test(line));
  const roster = cover.findIndex((line) => /participants/i.test(line));
  const titles = cover
    .slice(0, roster < 0 ? undefined : roster)
    .map(untitled)
    .filter(Boolean);
  const running = new Set(['', ...titles, titles.slice(0, 2).join(' ')]);
  const lines = printed
    .slice(start)
    .filter((line) => !CALL_STREET_MARGIN.test(line) && !running.has(untitled(line)));
  const call = new Call();
  for (const line of new Set(cover)) call.add(line);
  for (let at = 0; at < lines.length && !LEGAL_NOTES.test(lines[at] ?? ''); at++) {
    const [above = '', line = '', below = ''] = [lines[at - 1], lines[at], lines[at + 1]];
    const [inline, operator, side, speaker, role, speech = ''] = INLINE_SPEAKER.exec(line) ?? [];
    if (RULE.test(line)) continue;
    if (HEADING.test(line)) call.heading(line);
    else if (inline) call.begin({ speaker: operator ?? speaker ?? side, role }, speech);
    else if ((RULE.test(above) || HEADING.test(above)) && isLabel(line)) {
      const hasRole = isLabel(below) && !RULE.test(below);
      const [name, title] = [line, hasRole ? below : ''].map((it) => it.replace(/ [QA]$/, ''));
      call.begin({ speaker: name, role: title });
      if (hasRole) at++;
    } else call.add(line);
  }
  return call.lines();
}

/** Names and titles are mostly capitalised words, and speech is not. */
function isLabel(line: string): boolean {
  const [capitals, small] = [/(?:^| )\p{Lu}/gu, / \p{Ll}/gu].map((word) => line.match(word)?.length ?? 0);
  const isSpeech = /[?!]$|^(?:thank|good|hi|hello|yes|yeah|no|okay|sure|great|right)\w?[ ,.]/i.test(line);
  return line.length < 200 && !isSpeech && (capitals ?? 0) > 2 * (small ?? 0);
}

/** Gathers the lines above the first speaker as they are, and the rest into turns. */
class Call {
  private readonly top: string[] = [];
  private readonly turns: Turn[] = [];
  private part = '';
  private last = '';

  get hasBegun(): boolean {
    return this.turns.length > 0;
  }

  heading(line: string): void {
    if (QUESTIONS_PART.test(line)) this.part = QUESTIONS_HEADING;
  }

  begin(speaker: Omit<Turn, 'speech'>, speech = ''): void {
    this.turns.push({ ...speaker, part: this.part, speech });
    this.last = speech;
  }

  /** A line that stops within a sentence was wrapped. */
  add(line: string): void {
    const turn = this.turns.at(-1);
    if (turn) turn.speech += (endsSentence(this.last) && !/^\p{Ll}/u.test(line) ? '\n' : ' ') + line;
    else if (this.last.startsWith('* ') && !line.startsWith('* ') && line.includes(' - ')) {
      this.top.push(`${this.top.pop()} - ${line}`);
    } else this.top.push(line.replace(/^\* /, ''));
    this.last = line;
  }

  lines(): string[] {
    return [...this.top, ...turnLines(this.turns)].map(tidy);
  }
}
