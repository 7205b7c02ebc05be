import { compact } from '../../../core/collections.ts';
import type { Flag, TickerSource } from '../../../core/disclosure/disclosure.ts';
import { TARGETS, UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { count, signedPercent } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import type { InspectedReturn, Inspection } from '../../operations/inspect/inspect.ts';

const PREVIEW_CHARACTERS = 400;
const TICKER_SOURCES: Record<TickerSource, string> = {
  row: 'as given',
  map: 'from the ticker map',
  cover: 'from the cover page',
  folder: "from the folder's name",
  sec: "from the SEC's list",
};
const NOTES: Partial<Record<Flag, string>> = {
  date_only: 'no time is given, so it counts as the end of that day',
  zone_assumed: "no zone is given, so the time is New York's",
  amendment: 'it amends an earlier filing',
  pdf_only_exhibit: 'an exhibit is only a PDF or an image, and is not read',
  unread_exhibit: 'an exhibit that may hold the news is not read',
  parts_unknown: 'the parts of this call cannot be told apart, so it is read as one text',
};

type Fact = [name: string, value: string | null | undefined];

/** A disclosure for a person to read: its facts, then its text, then what a budget cut from it. */
export function readableForm(inspection: Inspection, whole: boolean): string {
  const { id, origin, ticker, ticker_source, ticker_then, released_at, form, items, flags, returns, cut } =
    inspection;
  const renamed = ticker_then ? `; ${ticker_then} at the time` : '';
  const windows = Object.entries(inspection.windows ?? {});
  const facts: Fact[] = [
    ['from', origin],
    ['ticker', ticker ? `${ticker} (${TICKER_SOURCES[ticker_source ?? 'row']}${renamed})` : 'none'],
    ['permno', inspection.permno?.toString()],
    ['released', released_at.replace(/T(.{8})(.*)/, ' $1 New York')],
    ['form', form],
    ['items', items.join(', ')],
    ...flags.map((flag): Fact => ['note', NOTES[flag] ?? flag]),
    ...TARGETS.map((target): Fact => [target, returns && describe(returns[target])]),
    ...windows.map(([name, value]): Fact => [name, value?.toFixed(6) ?? 'unknown']),
    ['tokens', cut && `${count(cut.tokens_after)} read of ${count(cut.tokens_before)}`],
  ];
  const lines = [
    `=== ${id}`,
    ...facts.filter(([, value]) => value).map(([name, value]) => `${name.padEnd(10)} ${value}`),
    '',
    cut?.text ?? (whole ? inspection.text : preview(inspection.text)),
    ...(cut?.removed.flatMap((passage, at) => [
      '',
      `--- cut ${at + 1} of ${cut.removed.length}`,
      passage.trim(),
    ]) ?? []),
    '',
  ];
  return printable(lines.join('\n'));
}

function describe({ date, return: value, benchmark, reason }: InspectedReturn): string {
  const result =
    value === null ? `unknown: ${UNLABELLED_REASONS[reason ?? 'missing_price']}` : signedPercent(value);
  return compact([date, result, benchmark !== null && `(benchmark ${signedPercent(benchmark)})`]).join('  ');
}

function preview(text: string): string {
  if (text.length <= 2 * PREVIEW_CHARACTERS) return text;
  const head = text.slice(0, PREVIEW_CHARACTERS).replace(/\s+\S*$/, '');
  return `${head}\n[${count(text.length - head.length)} more characters; --full shows them]`;
}
