import { isCall } from '../../core/disclosure/calls/recognise.ts';
import type { Disclosure, Found, Source } from '../../core/disclosure/disclosure.ts';
import { refuseErrorPage } from '../../core/disclosure/error-page.ts';
import { hashOfValue } from '../../core/hash.ts';
import { EARNINGS_CALL } from '../../core/market/returns.ts';
import { withWrittenNames } from '../tables/name-rows.ts';
import { attempt, readTable } from '../tables/read-table.ts';
import { textIn } from './cell-text.ts';
import { detailsIn } from './detail-columns.ts';
import { type Details, disclosureOf, type InputContext } from './details.ts';
import type { DisclosureRow } from './disclosure-headers.ts';
import { type GatheredCall, isTurn, TurnRows } from './turn-rows.ts';

// A closing or empty tag, or a declaration: prose has its own uses for `<` and `>`, as in `<Operator>`.
const MARKUP =
  /<\/(?:p|div|span|t[dhr]|table|[biua]|em|strong|font|li|h[1-6]|body|html|pre)>|<(?:br ?\/?|p|!doctype html)>/i;

/** The disclosures of a table that has one in each row, or a speaker's turn in each. */
export async function* disclosuresInTable(path: string, context: InputContext): AsyncGenerator<Found> {
  const turns = new TurnRows();
  const gathers = !context.settings.column?.includes('speaker=');
  for await (const row of readTable(path, context.table)) {
    if ('problem' in row) yield row;
    else if (gathers && isTurn(row)) turns.count(row);
    else yield foundIn(row.origin, row, () => wholeText(row, context));
  }
  for await (const call of turns.calls(() => readTable(path, context.table))) {
    if ('problem' in call) yield call;
    else yield foundIn(call.origin, call.row, () => gatheredText(call, context));
  }
}

function foundIn(origin: string, row: DisclosureRow, read: () => Disclosure): Found {
  const found = attempt({ origin }, () => ({ origin, disclosure: read() }));
  return 'problem' in found ? withWrittenNames(found, row) : found;
}

export function sourceOf(body: string): Source {
  refuseErrorPage(body);
  return { format: MARKUP.test(body) ? 'html' : 'text', body };
}

function wholeText(row: DisclosureRow, context: InputContext): Disclosure {
  const source = sourceOf(textIn(row));
  const details = detailsIn(row, context.settings);
  const form = hasVagueForm(row, details) && isCall(source) ? EARNINGS_CALL : details.form;
  return disclosureOf(source, { ...details, form }, context);
}

/** A lone row with a speaker may be a statement or a speech, and is read like any other. */
function gatheredText(
  { row, rows, id, call, columns, text }: GatheredCall,
  context: InputContext,
): Disclosure {
  if (rows === 1 && !row.has('turn')) return wholeText(row, context);
  const { format, body } = sourceOf(text());
  // Markup in one turn must not run all the turns together.
  const source = { format, body: format === 'html' ? body.replaceAll('\n', '<br>') : body };
  const details = detailsIn(row, context.settings);
  const form = (hasVagueForm(row, details) ? null : details.form) ?? context.defaults.form ?? EARNINGS_CALL;
  const disclosure = disclosureOf(source, { ...details, id: id && details.id, form, columns }, context);
  if (id || !call) return disclosure;
  // Not from the text, so that another version or another piece of the call, in another file, is told as a repeat.
  const { ticker, cik, permno, releasedAt } = disclosure;
  const digest = hashOfValue([ticker, cik, permno, releasedAt, call]).slice(0, 16);
  return { ...disclosure, id: `${ticker ?? 'text'}-${digest}` };
}

/** A column called `type` may hold anything, such as `earnings` or `Q1`. */
function hasVagueForm(row: DisclosureRow, { form }: Details): boolean {
  return /^type$/i.test(row.header('form')) && !/\d-|-\d/.test(form ?? '');
}
