import { endsSentence } from '../line.ts';
import { isCall } from './recognise.ts';
import { roleSide, sidesOf } from './sides.ts';
import { type SpokenTurn, spokenTurns } from './speakers.ts';

export const CALL_PARTS = ['remarks', 'questions', 'answers'] as const;
export type CallPart = (typeof CALL_PARTS)[number];
/** The words spoken, a paragraph to a line. A part that the call lacks is empty. */
export type CallParts = Record<CallPart, string>;

export interface CallTurn extends SpokenTurn {
  /** Null for the operator. */
  part: CallPart | null;
}

/** A filing may hold a transcript among its exhibits, and is still a filing. */
const FILING = /^(?:(?:Item|ITEM) \d{1,2}(?:\.\d\d|[A-C]?\.)(?: |$)|Exhibit \d\d?\S{0,8}$)/m;
const TAKES_QUESTION = /\b(?:first|next) question (?:\w+ ){0,3}from\b/i;
/** More than a title, a roster and a summary need. */
const LONGEST_TOP = 10_000;
/** An operator says less than this, even one who reads out the safe harbour. */
const LONGEST_OPERATOR_TURN = 6_000;
/** Management says more than this in a session that has questions. */
const LONGEST_CLOSING = 2_000;

/** The parts of a cleaned call. Null for any other text, and for a call whose parts cannot be told. */
export function partsOf(text: string): CallParts | null {
  const turns = callTurns(text);
  if (!turns) return null;
  const words = (wanted: CallPart): string =>
    turns.flatMap(({ part, paragraphs }) => (part === wanted ? paragraphs : [])).join('\n');
  return { remarks: words('remarks'), questions: words('questions'), answers: words('answers') };
}

/** Whether a cleaned text reads as a call, and yet has no parts. */
export function hasUnknownParts(text: string): boolean {
  return !FILING.test(text) && isCall({ format: 'text', body: text }) && callTurns(text) === null;
}

/** A cleaned call's turns, each with its part; null where `partsOf` is. */
export function callTurns(text: string): CallTurn[] | null {
  if (FILING.test(text)) return null;
  const spoken = spokenTurns(text);
  if ((spoken[0]?.start ?? Number.POSITIVE_INFINITY) > LONGEST_TOP) return null;
  if (!hasVendorsLabel(spoken, text) && !isCall({ format: 'text', body: text })) return null;
  const sides = sidesOf(spoken);
  const [first, last] = [sides.indexOf('analyst'), sides.lastIndexOf('analyst')];
  // What management says once the operator has closed the last exchange answers nothing.
  const isOpen = spoken[last]?.paragraphs.some((words) => words.includes('?'));
  const closing = sides.indexOf(
    'operator',
    isOpen ? Math.max(last, sides.indexOf('management', last)) : last,
  );
  const turns = spoken.map((turn, at): CallTurn => {
    if (sides[at] !== 'management') return { ...turn, part: sides[at] === 'analyst' ? 'questions' : null };
    const isAnswer = first >= 0 && at > first && (closing < 0 || at < closing);
    return { ...turn, part: isAnswer ? 'answers' : 'remarks' };
  });
  return isCredible(turns) ? turns : null;
}

/** A short call may have no greeting, but no release has such a label before a sentence. */
function hasVendorsLabel(turns: SpokenTurn[], text: string): boolean {
  return turns.some(({ speaker, role, start, paragraphs: [words = ''] }) => {
    if (!endsSentence(words)) return false;
    if (speaker === 'operator') return turns.length > 1 && start === turns[0]?.start;
    if (roleSide(role) === 'analyst') return words.endsWith('?');
    return start === 0 && roleSide(role) === 'management' && text.includes(`): ${words}`);
  });
}

/** Where labels are missing, one speaker seems to say what several did. */
function isCredible(turns: CallTurn[]): boolean {
  const has = (wanted: CallPart): boolean => turns.some(({ part }) => part === wanted);
  const lengthOf = (some: CallTurn[]): number => some.reduce((sum, { start, end }) => sum + end - start, 0);
  if (turns.some((turn) => turn.part === null && lengthOf([turn]) > LONGEST_OPERATOR_TURN)) return false;
  if (has('questions')) return has('answers') || has('remarks');
  const isSessionLost =
    lengthOf(turns.filter(({ isBelowHeading }) => isBelowHeading)) > LONGEST_CLOSING ||
    turns.some(({ paragraphs }) => paragraphs.some((words) => TAKES_QUESTION.test(words)));
  return has('remarks') && !isSessionLost;
}
