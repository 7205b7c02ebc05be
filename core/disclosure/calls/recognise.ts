import type { Source } from '../disclosure.ts';
import { ruledCallLines } from './ruled.ts';
import { isCallXml } from './xml.ts';

/** A saved page may have this much script and menu above the call, and a text has none. */
const SEARCHED = { html: 1_000_000, text: 100_000 };
const GREETING = 'Good (?:morning|afternoon|evening|day)|Welcome|Thanks?\\b|Ladies|Greetings|Hello|Hi\\b';
/** Only a transcript has an operator speak. An announcement speaks of the operator, and a well has one too. */
const OPERATOR_SPEAKS = new RegExp(
  `(?:Operator|OPERATOR|Moderator)[\\s:*>\\]–—-]{0,20}(?:${GREETING}|(?:Our|Your|The) (?:first|next) question)|[[(](?:Operator [Ii]nstructions|OPERATOR INSTRUCTIONS)`,
);
/** A host's words, unlike "investors are welcome to listen to the call". */
const HOST_WELCOMES =
  /(?:Welcome|(?:morning|afternoon|evening|day|everyone|hello)[,.]? (?:and )?welcome)(?:,? every\w+,?)? to [^\n]{0,100}?\b(?:[Cc]all|[Ww]ebcast)\b/;
const NAME = "Operator|\\p{Lu}[\\p{L}.'’-]{0,30}(?: \\p{Lu}[\\p{L}.'’-]{0,30}){1,3}";
/** A name, perhaps a role, and then words on the same line after a colon or on the next line. */
const TURN = new RegExp(
  `^\\**(?:[QA] - )?(${NAME})\\**(?:(?: \\(| --? | [–—] |, )[^\\n:]{1,150})?(:\\** ?|:?\\n)(?=(.+))`,
  'gmu',
);
const REPLY = new RegExp(`^(?:${GREETING}|(?:Yes|Yeah|Sure|Okay|Great|Well|So)[,.] )`);
const TITLE = /\b(?:(?:earnings|conference|results) call|transcript)\b/i;
const REPLIES_WITHOUT_TITLE = 3;

/** Whether a text is the transcript of a call, and not a release that announces one. */
export function isCall({ format, body }: Source): boolean {
  if (format === 'submission') return false;
  const top = body.slice(0, SEARCHED[format]);
  if (isCallXml(top) || ruledCallLines(top)) return true;
  const text = format === 'html' ? roughText(top) : top;
  return OPERATOR_SPEAKS.test(text) || HOST_WELCOMES.test(text.slice(0, 5000)) || isConversation(text);
}

/** Where the first speaker begins in a cleaned call, or its length if none can be told. */
export function firstTurnAt(text: string): number {
  const turn = [...text.matchAll(TURN)].find(([, , , words = '']) => REPLY.test(words));
  const starts = [turn?.index ?? -1, text.search(/^Operator\b/m), text.search(HOST_WELCOMES)];
  return Math.min(text.length, ...starts.filter((at) => at >= 0));
}

/** A release has labels and headings too, but what follows them neither greets, replies nor asks. */
function isConversation(text: string): boolean {
  const turns = [...text.replace(/\s{2,}|\r/g, (gap) => (/[\r\n]/.test(gap) ? '\n' : ' ')).matchAll(TURN)];
  const replies = turns.filter(
    ([, , mark = '', words = '']) => REPLY.test(words) || (!mark.endsWith('\n') && words.endsWith('?')),
  );
  const speakers = new Set(
    turns.filter(([, , , words = '']) => /\w \w.*[.?!]$/.test(words.slice(-40))).map(([, name]) => name),
  );
  return speakers.size > 1 && replies.length >= (TITLE.test(text.slice(0, 300)) ? 1 : REPLIES_WITHOUT_TITLE);
}

/** Far quicker than cleaning, and enough to tell who speaks. */
function roughText(html: string): string {
  return html
    .replace(/<\/?(?:p|div|br|li|tr|h\d)\b[^<>]*>/gi, '\n')
    .replace(/<[^<>]*>/g, '')
    .replace(/&(?:nbsp|#160);/g, ' ');
}
