import { tidy } from '../characters.ts';

/** What one speaker says before the next begins. */
export interface Turn {
  speaker?: string | null | undefined;
  role?: string | null | undefined;
  firm?: string | null | undefined;
  /** The vendor's name for the part of the call, such as `Question` or `Q&A`. */
  part?: string | null | undefined;
  /** A paragraph to a line. */
  speech: string;
}

export const QUESTIONS_HEADING = 'Questions and Answers';
export const QUESTIONS_PART = /^(?:questions?|answers?|q ?(?:&|and|n)? ?a)(?![a-z])/i;

/** Each turn opens a line as `Name: ` or `Name (role, firm): `, and a heading stands where the questions begin. */
export function turnLines(turns: Turn[]): string[] {
  const spoken = turns.filter(({ speech }) => /\S/.test(speech));
  const questionsAt = spoken.findIndex(({ part }) => QUESTIONS_PART.test(part ?? ''));
  return spoken.flatMap((turn, at) => [
    ...(at === questionsAt ? [QUESTIONS_HEADING] : []),
    ...labelled(turn).split('\n'),
  ]);
}

function labelled({ speaker, role, firm, speech }: Turn): string {
  // Brackets and colons mark where a label ends, so a role has none of its own.
  const about = [role, firm].map((it) => tidy(it?.replace(/[():]/g, ' ') ?? '')).filter(Boolean);
  const name = speaker?.trim() || about.shift();
  if (!name) return speech;
  const more = about.filter((it) => it.toLowerCase() !== name.toLowerCase()).join(', ');
  return `${name}${more && ` (${more})`}: ${speech.trimStart()}`;
}
