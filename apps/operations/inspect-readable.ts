import { TARGETS, UNLABELLED_REASONS } from '../../core/market/target.ts';
import { printable } from '../../core/report/printable.ts';
import type { InspectedReturn, Inspection } from './inspect.ts';

/** A disclosure for a person to read: its facts, then its text, then what a budget cut from it. */
export function readableForm(inspection: Inspection): string {
  const { id, origin, ticker, ticker_source, ticker_then, released_at, form, items, flags, returns, cut } =
    inspection;
  const renamed = ticker_then ? `, then ${ticker_then}` : '';
  const facts: [string, string | null | undefined][] = [
    ['from', origin],
    ['ticker', ticker ? `${ticker} (${ticker_source}${renamed})` : 'none'],
    ['released', released_at],
    ['form', form],
    ['items', items.join(', ')],
    ['flags', flags.join(', ')],
    ...TARGETS.map((target): [string, string | undefined] => [target, returns && describe(returns[target])]),
    ['tokens', cut && `${cut.tokens_after} read of ${cut.tokens_before}`],
  ];
  const lines = [
    `=== ${id}`,
    ...facts.filter(([, value]) => value).map(([name, value]) => `${name.padEnd(11)}${value}`),
    '',
    cut?.text ?? inspection.text,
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
    value === null ? `unknown: ${UNLABELLED_REASONS[reason ?? 'missing_price']}` : percent(value);
  return [date, result, benchmark !== null && `(benchmark ${percent(benchmark)})`].filter(Boolean).join('  ');
}

function percent(value: number): string {
  return `${value > 0 ? '+' : ''}${(value * 100).toFixed(2)}%`;
}
