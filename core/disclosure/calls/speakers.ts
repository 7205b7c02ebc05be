import { endsSentence } from '../line.ts';

export type Party = 'operator' | 'management' | 'analyst';

/** A turn as it stands in a cleaned text. */
export interface SpokenTurn {
  /** The name's letters in lower case, since one call may spell it `Pim Quillon` and `PimQuillon`. */
  speaker: string;
  surname: string;
  role: string;
  /** `Q` or `A`, where the label has one. */
  mark: string;
  /** The side under which the roster lists the speaker. */
  listed: Party | undefined;
  isBelowHeading: boolean;
  paragraphs: string[];
  /** `[start, end)` in the text, with the label. */
  start: number;
  end: number;
}

interface Label extends Pick<SpokenTurn, 'speaker' | 'surname' | 'role' | 'mark'> {
  /** What follows a colon. Undefined where the label has its line to itself. */
  speech: string | undefined;
  isFullName: boolean;
}

/** A dash or an accent that was saved in another encoding reads as U+FFFD. */
const DASH = '(?:--?|[–—\\ufffd])';
const WORD = "\\p{Lu}(?:[\\p{L}.'’\\ufffd]|-(?=\\p{L})){0,30}";
const PARTICLE = "(?:(?:van|von|de[lnr]?|d[aiu]|l[ae]|bin|al|ter) ){0,2}(?:d['’])?";
const NICKNAME = '(?:["“(]\\p{L}{2,15}["”)] )?';
const NAME = `${WORD}(?: \\.?${NICKNAME}${PARTICLE}${WORD}){0,4}`;
const SPEAKER = `^\\**(?:([QA]) ?${DASH} ?)?(${NAME})(?:, (?:Jr|Sr|I{2,3}|IV|Ph\\.?D|M\\.?D|CFA)\\.?)?\\**`;
const ROLE_START = `(?: ?${DASH} | ${DASH}|, )`;
const INLINE = new RegExp(`${SPEAKER}(?: \\((.{1,250}?)\\)|${ROLE_START}([^:]{1,150}))? ?:\\**(?: |$)`, 'u');
const ALONE = new RegExp(`${SPEAKER}(?: \\((.{1,250})\\)|${ROLE_START}(.{1,200}))?$`, 'u');
const LONGEST_LABEL = 400;
const LONGEST_ENTRY = 150;
/** Capitalised words that open a sentence or a heading, and never a name. */
const NO_NAME =
  /^(?:Thanks?|Hi|Hey|Hello|Yes|Yeah|No|Okay|OK|Sure|Great|Right|Well|And|But|So|The|Our|In|On|Now|Good|Got|It|That|This|We|Sorry|Please)\b(?![-'’])|\b(?:Morning|Quarter|Slide|Outlook|Guidance|Results|Highlights|Revenues?|Sales|Remarks|Statements?|Call$|Transcript|Duration|Date|Time|Contents|Source|Note|Question|Answer)\b/;
const NAMELESS = /^(?:operator|moderator|coordinator|analyst|executive|unidentified|unknown|q$|a$)/;
const QUESTIONS =
  /^\**(?:questions?[ -]*(?:and|&)[ -]*answers?|q ?& ?a)(?:[ -](?:session|section|period))?:?\**$/i;
const ROSTERS: [RegExp, Party | undefined][] = [
  [/^(?:Executives|(?:Company|Corporate) (?:Participant|Representative)s?):?$/i, 'management'],
  [/^(?:Analysts|(?:Conference Call|Other) Participants?):?$/i, 'analyst'],
  [/^(?:Call )?Participants:?$/i, undefined],
];
const HEADING = /^(?:Presentation|Prepared Remarks:?|Management Discussion Section|End of Q ?& ?A)$/i;
/** A transcriber's note, such as `[Technical difficulty]`, or a line without a word. */
const UNSPOKEN = /^(?:\[[^\]]{0,80}\]\.?|[^\p{L}]{0,20})$/u;
const FOOTER =
  /^(?:V\. Bearish$|\d+ Authors? in the Last|Duration: \d+ minutes|Call participants:?$|Copyright policy:|Disclaimer:?$)/i;

/** The turns of a cleaned text, without what stands above the first speaker and below the last. */
export function spokenTurns(text: string): SpokenTurn[] {
  const lines = text.split('\n');
  const labels = lines.map(labelOf);
  const { roster, end } = rosterOf(lines, labels);
  const isSpeaker = speakerTest(labels.slice(end), roster);
  const turns: SpokenTurn[] = [];
  let [start, hasBegun, isBelowHeading] = [0, false, false];
  for (const [at, line] of lines.entries()) {
    const [label, lineStart] = [labels[at], start];
    start += line.length + 1;
    if (at < end || HEADING.test(line)) continue;
    if (hasBegun && FOOTER.test(line)) break;
    if (QUESTIONS.test(line)) {
      isBelowHeading = hasBegun;
      continue;
    }
    const opens = label !== undefined && isSpeaker(label);
    if (opens) {
      // A firm's name above the call's title and date looks like a speaker's.
      if (!hasBegun) turns.pop();
      const { speaker, surname, role, mark } = label;
      const listed =
        roster.get(speaker) ?? (NAMELESS.test(speaker) ? undefined : roster.get(shortName(label)));
      const place = { isBelowHeading, start: lineStart, end: lineStart };
      turns.push({ speaker, surname, role, mark, listed, paragraphs: [], ...place });
    }
    const [turn, speech] = [turns.at(-1), opens ? (label.speech ?? '') : line];
    if (!turn || (opens ? speech === '' : UNSPOKEN.test(speech))) continue;
    turn.paragraphs.push(speech);
    turn.end = start - 1;
    hasBegun ||= endsSentence(speech) || speech.length > LONGEST_ENTRY;
  }
  return turns.filter(({ paragraphs }) => paragraphs.length > 0);
}

function labelOf(line: string): Label | undefined {
  const inline = INLINE.exec(line.slice(0, LONGEST_LABEL));
  const match = inline ?? (line.length < LONGEST_LABEL ? ALONE.exec(line) : null);
  if (!match) return undefined;
  const [whole, mark, name = '', bracketed, role = bracketed ?? ''] = match;
  const isSentence = !inline && role === '' && endsSentence(name) && !/\b(?:Jr|Sr|\p{Lu})\.$/u.test(name);
  if (NO_NAME.test(name) || isSentence || (bracketed === undefined && isSpeech(role))) return undefined;
  const words = name.split(/ |(?<=\p{Ll}{2})(?=\p{Lu})/u).filter((word) => !/^(?:[JS]r\.?|I+)$/.test(word));
  return {
    speaker: lettersOf(name),
    surname: lettersOf(words.at(-1) ?? name),
    role,
    mark: mark ?? (/^[QA]$/.test(name) ? name : ''),
    speech: line.slice(whole.length) || undefined,
    isFullName: words.length > 1 || mark !== undefined,
  };
}

/** `Pim Quillon, our chief, will now speak` opens as a label does, but a role is mostly in capitals. */
function isSpeech(role: string): boolean {
  const words = role.split(' ').filter((word) => !/^(?:of|and|the|for|de)$/.test(word));
  const small = words.filter((word) => /^\p{Ll}+\b/u.test(word) && !/\p{Lu}/u.test(word));
  return /[?!]$/.test(role) || small.length * 3 > words.length;
}

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/\P{L}/gu, '');
}

/** The roster may say `Pimberton J. Quillon` of `Pim Quillon`. */
function shortName({ speaker, surname }: Label): string {
  return `${speaker.charAt(0)} ${surname}`;
}

/** The people listed above the call, by name and by short name, and the line at which the list ends. */
function rosterOf(
  lines: string[],
  labels: (Label | undefined)[],
): { roster: Map<string, Party | undefined>; end: number } {
  const roster = new Map<string, Party | undefined>();
  let [list, end]: [(typeof ROSTERS)[number] | undefined, number] = [undefined, 0];
  for (const [at, line] of lines.entries()) {
    const [label, heading] = [labels[at], ROSTERS.find(([title]) => title.test(line))];
    const speech = label?.speech ?? (label ? '' : line);
    const isSpoken =
      endsSentence(speech) && (label !== undefined || isSpeech(speech) || speech.length > LONGEST_ENTRY);
    if (heading) [list, end] = [heading, at + 1];
    else if (label?.speaker === 'operator' || (isSpoken && (list || label || labels[at - 1]))) {
      // The name above the first words is a speaker's, and no entry of the list.
      return { roster, end: label ? end : Math.min(end, at - 1) };
    } else if (list && label) {
      for (const name of [label.speaker, shortName(label)]) if (!roster.has(name)) roster.set(name, list[1]);
      end = at + 1;
    }
  }
  return { roster, end: 0 };
}

/** A call sets its labels before the words or above them. One that is set otherwise needs a name known to the call. */
function speakerTest(
  found: (Label | undefined)[],
  roster: Map<string, Party | undefined>,
): (label: Label) => boolean {
  const labels = found.filter((label) => label !== undefined);
  const inline = labels.filter(({ speech }) => speech !== undefined);
  const isInline = inline.length >= labels.filter((it) => !it.speech && it.isFullName).length;
  const isUsual = ({ speech }: Label): boolean => (speech !== undefined) === isInline;
  const uses = new Map<string, number>();
  for (const { speaker } of labels.filter(isUsual)) uses.set(speaker, (uses.get(speaker) ?? 0) + 1);
  return (label) => {
    const { speaker, role, isFullName } = label;
    if (roster.has(speaker) || NAMELESS.test(speaker)) return speaker.length > 1 || isUsual(label);
    if (isFullName) return isUsual(label) || uses.has(speaker);
    return isInline && isUsual(label) && (role !== '' || (uses.get(speaker) ?? 0) > 1);
  };
}
