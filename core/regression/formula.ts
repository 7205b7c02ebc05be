import { InputError } from '../errors.ts';
import { printable } from '../report/printable.ts';

/** `outcome ~ terms | effects`, each a column's name. */
export interface Formula {
  text: string;
  outcome: string;
  terms: string[];
  effects: string[];
}

export const INTERCEPT = 'intercept';

const NAME = '"[^"]+"|`[^`]+`|[\\p{L}\\p{M}\\p{N}_.]+';
const TOKEN = new RegExp(`${NAME}|\\S`, 'gu');
const IS_NAME = new RegExp(`^(?:${NAME})$`, 'u');
/** Of a formula in which each name is an `n`. */
const SHAPE = /^n~n(?:\+n)*(?:\|n(?:\+n)*)?$/;

export function parseFormula(text: string): Formula {
  const refusal = (why: string): InputError =>
    new InputError(`the formula '${printable(text).slice(0, 200)}' ${why}.`);
  const tokens: string[] = text.match(TOKEN) ?? [];
  const stray = tokens.find((token) => !IS_NAME.test(token) && !'~+|'.includes(token));
  if (stray !== undefined)
    throw refusal(
      `has a stray ${printable(stray)}; put a name that holds it in double quotes, and make a product or a logarithm a column of its own`,
    );
  if (!SHAPE.test(tokens.map((token) => (IS_NAME.test(token) ? 'n' : token)).join('')))
    throw refusal(
      `must be like 'return ~ risk_score + "firm size" | ticker + year', in single quotes as a whole`,
    );
  const bar = tokens.includes('|') ? tokens.indexOf('|') : tokens.length;
  const namesIn = (some: string[]): string[] =>
    some.filter((token) => IS_NAME.test(token)).map((token) => token.replace(/^["`]|["`]$/g, ''));
  const right = tokens.slice(2, bar);
  if (right.includes('0')) throw refusal('cannot do without its intercept; remove the 0');
  const [outcome] = namesIn(tokens) as [string];
  const [terms, effects] = [namesIn(right.filter((token) => token !== '1')), namesIn(tokens.slice(bar))];
  const names = [outcome, ...terms, ...effects];
  const repeated = names.find((name, at) => names.indexOf(name) !== at);
  if (repeated !== undefined) throw refusal(`names ${printable(repeated)} twice`);
  if (terms.includes(INTERCEPT)) throw refusal('has an intercept already; give that column another name');
  if (terms.length === 0 && effects.length > 0) throw refusal('has no term to estimate before its bar');
  return { text: text.trim(), outcome, terms, effects };
}
