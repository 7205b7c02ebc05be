import type { Party, SpokenTurn } from './speakers.ts';

const OPERATOR = /^(?:conference ?(?:call ?)?)?(?:operator|moderator|coordinator)\b/i;
/** Analysts are vice presidents and managing directors too, so those titles tell nothing. */
const MANAGER =
  /\b(?:chief|C[EFO]O|chair(?:man|woman)?|treasurer|investor relations|IR|executives?$|(?<!vice[ -])president)\b|^executives?,/i;
const ANALYST = /\b(?:analysts?|research division|equity research|shareholders)\b/i;
const CALLS_ON = /\b(?:questions?|line of|line is|go ahead|(?:go|move) (?:next |now )?to|next)\b/i;
const HANDS_BACK = /\b(?:turn|hand|pass)\b[^.]{0,40}\b(?:over|back)\b|closing (?:remarks|comments)|conclud/i;
const ASKS = /\?|\b(?:wondering|curious|(?:can|could) you|my (?:first )?question)\b/i;
const SUBMITTED =
  /(?<!your )\b(?:first|next|second|third|last|final|another|following|a) question,? (?:(?:is|comes|came|today|here|in|also|for \w+) ){0,4}from\b|\bour (?:first|next) question (?:is|relates)\b|\bquestions? (?:\w+ ){0,3}(?:submitted|e-?mailed|sent in)\b|\b(?:submitted|e-?mailed) questions?\b/i;
const SPEAKS_TO_OPERATOR = /\boperator\b|question,? please/i;
/** No question is this long, and most speeches are. */
const SPEECH_LENGTH = 2_500;
const INTRODUCTION_LENGTH = 300;

/** Whose each turn is: by its label, by the roster, or else by how its speaker comes in. */
export function sidesOf(turns: SpokenTurn[]): Party[] {
  const said = turns.map(({ paragraphs }) => paragraphs.join(' '));
  const hasHeading = turns.some(({ isBelowHeading }) => isBelowHeading);
  const known = new Map<string, Party>();
  const sides: Party[] = [];
  let [hasRemarks, hasQuestions] = [false, false];

  const newcomerSide = (turn: SpokenTurn, at: number): Party => {
    const [words = '', before = ''] = [said[at], said[at - 1]?.slice(-INTRODUCTION_LENGTH)];
    const isEarly = !hasQuestions && !turn.isBelowHeading;
    if (isEarly && (words.length > SPEECH_LENGTH || (!hasRemarks && !ASKS.test(words)))) return 'management';
    const isCalledOn = sides[at - 1] === 'operator' && CALLS_ON.test(before) && !HANDS_BACK.test(before);
    const stated = roleSide(turn.role) ?? turn.listed;
    // A roster that lacks its second heading lists the analysts as management.
    const isMislisted = !roleSide(turn.role) && !isEarly && isCalledOn && isNamed(turn, before);
    if (stated && !isMislisted) return stated;
    if (isEarly && (hasHeading || !hasRemarks) && !/first question/i.test(before)) return 'management';
    if (isCalledOn && (!isEarly || /question/i.test(before) || ASKS.test(words))) return 'analyst';
    if (sides[at - 1] === 'analyst' && !isThanks(said[at - 1] ?? '')) return 'management';
    if (isNamed(turn, before) && /\bquestion\b/i.test(before) && sides[at - 1] !== 'analyst')
      return 'analyst';
    const isFirstBelow = turn.isBelowHeading && !hasQuestions && words.length < SPEECH_LENGTH;
    return isFirstBelow || isQuestion(words) ? 'analyst' : 'management';
  };

  for (const [at, turn] of turns.entries()) {
    const side = labelSide(turn) ?? known.get(turn.speaker) ?? newcomerSide(turn, at);
    // Several people may go by one `Unidentified Speaker`.
    if (!/^(?:unidentified|unknown)/.test(turn.speaker) && !known.has(turn.speaker))
      known.set(turn.speaker, side);
    hasRemarks ||= side === 'management';
    hasQuestions ||= side === 'analyst';
    sides.push(side);
  }
  return withSubmittedQuestions(turns, said, sides);
}

export function roleSide(role: string): Party | undefined {
  if (OPERATOR.test(role)) return 'operator';
  if (/^analyst/i.test(role)) return 'analyst';
  if (MANAGER.test(role)) return 'management';
  return ANALYST.test(role) ? 'analyst' : undefined;
}

function labelSide({ speaker, mark }: SpokenTurn): Party | undefined {
  if (OPERATOR.test(speaker)) return 'operator';
  if (mark === 'Q' || /^(?:unidentified|unknown)?(?:analyst|conferencecall)/.test(speaker)) return 'analyst';
  const isCompany = /^(?:unidentified|unknown)?(?:company|corporate|executive)/.test(speaker);
  return mark === 'A' || isCompany ? 'management' : undefined;
}

function isNamed({ surname }: SpokenTurn, introduction: string): boolean {
  const words = introduction.toLowerCase().replace(/['’-]/g, '');
  return words.split(/\P{L}+/u).includes(surname);
}

function isThanks(words: string): boolean {
  return words.length < 100 && /\bthank/i.test(words) && !ASKS.test(words);
}

/** A manager may ask in passing, but goes on to answer. */
function isQuestion(words: string): boolean {
  return words.length < SPEECH_LENGTH && ASKS.test(words.slice(-200));
}

/** A host who reads out a question that was sent in, for a colleague to answer, speaks the analyst's words. */
function withSubmittedQuestions(turns: SpokenTurn[], said: string[], sides: Party[]): Party[] {
  const timesRead = new Map<string, number>();
  return sides.map((side, at) => {
    const [speaker = '', words = ''] = [turns[at]?.speaker, said[at]];
    const isAnswered = sides[at + 1] === 'management' && turns[at + 1]?.speaker !== speaker;
    if (side !== 'management' || !isAnswered || words.length > SPEECH_LENGTH) return side;
    const times = timesRead.get(speaker) ?? 0;
    if (SUBMITTED.test(words) && isQuestion(words) && !SPEAKS_TO_OPERATOR.test(words)) {
      timesRead.set(speaker, times + 1);
      return 'analyst';
    }
    // Having read out two, a host no longer says each time where a question is from.
    const goesOn = times > 1 && sides[at - 1] === 'management';
    return goesOn && (isQuestion(words) || /\bquestion\b/i.test(words.slice(0, 100))) ? 'analyst' : side;
  });
}
