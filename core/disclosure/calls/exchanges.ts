import { type Passage, passagesOf } from '../passages.ts';
import { newsAndRest } from '../priority.ts';
import { estimateTokens } from '../tokens.ts';
import { type CallTurn, callTurns } from './parts.ts';

/** A question with its answer. `asked` and `answered` are their lengths. */
interface Exchange {
  speaker: string;
  start: number;
  end: number;
  asked: number;
  answered: number;
}

/** The best of the remarks come before any exchange: this many tokens, or half of a small budget. */
const LEAD_TOKENS = 1_200;
/** Tokens of exchanges for each token of remarks, until half of the questions are in, and afterwards. */
const PACE = { first: 3, later: 0.5 };
/** A shorter turn without a question mark only greets or thanks. */
const SHORTEST = { question: 120, answer: 80 };

/** A call's passages in the order in which a budget admits them; null for a text that has no exchange. */
export function callByPriority(text: string, budget: number): Passage[] | null {
  const turns = callTurns(text) ?? [];
  const exchanges = exchangesOf(turns);
  const opening = exchanges[0]?.start;
  if (opening === undefined) return null;
  const whole = ({ start, end }: Exchange | CallTurn): Passage => {
    const words = text.slice(start, end);
    return { kind: 'sentence', text: words, start, lineStart: start, context: undefined, isWhole: true };
  };
  const { news, rest } = newsAndRest(opening > 0 ? passagesOf(text.slice(0, opening - 1)) : []);

  let clock = -Math.min(LEAD_TOKENS, budget / 2);
  const queue = news.map((passage) => {
    const due = clock;
    clock += estimateTokens(passage.text);
    return { passage, due };
  });
  const allAsked = exchanges.reduce((sum, { asked }) => sum + asked, 0);
  let [due, asked] = [0, 0];
  for (const [rank, exchange] of exchanges.toSorted((a, b) => yieldOf(b) - yieldOf(a)).entries()) {
    const passage = whole(exchange);
    const hasHalf = asked * 2 >= allAsked && rank * 2 >= exchanges.length;
    queue.push({ passage, due });
    due += estimateTokens(passage.text) / (hasHalf ? PACE.later : PACE.first);
    asked += exchange.asked;
  }
  const end = exchanges.at(-1)?.end ?? 0;
  const closing = turns.filter(({ part, start }) => part === 'remarks' && start > end).map(whole);
  return [...queue.sort((a, b) => a.due - b.due).map(({ passage }) => passage), ...closing, ...rest];
}

/** The analysts' words tell the most, so an exchange is worth the share of it that is theirs. */
function yieldOf({ start, end, asked, answered }: Exchange): number {
  return answered > 0 ? asked / (end - start) : 0;
}

/** Greetings before a question and thanks after its answer belong to no exchange. */
function exchangesOf(turns: CallTurn[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let isWaiting = false;
  for (const [at, { part, speaker, start, end, paragraphs }] of turns.entries()) {
    const [words, open] = [paragraphs.join(' '), exchanges.at(-1)];
    if (part === 'questions') {
      const next = turns[at + 1];
      const drawsAnswer = next?.part === 'answers' && next.end - next.start > 4 * SHORTEST.answer;
      const isNew = open?.speaker !== speaker;
      if (!words.includes('?') && words.length < SHORTEST.question && !(isNew && drawsAnswer)) continue;
      if (open && !isNew && open.answered < SHORTEST.answer) {
        Object.assign(open, { end, asked: open.asked + words.length });
      } else exchanges.push({ speaker, start, end, asked: words.length, answered: 0 });
      isWaiting = true;
    } else if (part === 'answers' && open && (isWaiting || words.length >= SHORTEST.answer)) {
      Object.assign(open, { end, answered: open.answered + words.length });
      isWaiting = false;
    }
  }
  return exchanges;
}
