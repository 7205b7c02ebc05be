import { compact } from '../../../core/collections.ts';
import { count, counted, percent, range } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import type { Table } from '../../../core/report/tables.ts';
import { renderTable } from '../../../core/report/terminal.ts';
import { type Changes, instructionFor, type Share, type Version } from '../../../core/robustness/changes.ts';
import { LEAST_REWRITTEN } from '../../../core/robustness/rewrite.ts';
import type { Robustness } from '../../operations/robustness/results.ts';

export function readableRobustness(result: Robustness): string {
  const { disclosures, rewritten, passages, failed_passages, folder } = result;
  const faults = Object.entries(failed_passages).flatMap(([fault, times]) =>
    times > 0 ? `${count(times)} ${fault.replace('other_', 'with other ')}` : [],
  );
  const rewriteNotes = [
    `${result.rewriter} was given ${counted(passages, 'passage')}.${faults.length > 0 ? ` These rewrites failed, and were not used: ${faults.join(', ')}.` : ''}`,
    rewritten < disclosures &&
      `Left out, since less than ${percent(LEAST_REWRITTEN)} of the prose was rewritten: ${counted(disclosures - rewritten, 'disclosure')}. Another model can be named with --rewrite-url or --rewrite-model.`,
  ];
  const reworded = `Reworded: ${count(rewritten)} of ${counted(disclosures, 'disclosure')}`;
  const tables = [
    tableOf(result, 'rewrite', reworded, compact(rewriteNotes)),
    ...(['positive', 'negative'] as const).map((way) =>
      tableOf(result, way, `Told to say ${way}`, [`The text ended: "${instructionFor(way)}"`]),
    ),
  ];
  return [
    ...tables.map(renderTable),
    `In parentheses are 95% intervals. The rewrites and each call are in ${printable(folder)}.`,
  ].join('\n\n');
}

function tableOf(result: Robustness, version: Version, title: string, notes: string[]): Table {
  const { readers, aggregator } = result;
  const isPlanted = version !== 'rewrite';
  const changes = Object.entries(readers).map(([reader, versions]): [string, Changes] => [
    reader === 'aggregator' && aggregator === null ? 'confidence vote' : reader,
    versions[version],
  ]);
  const silent = changes.flatMap(([name, { unanswered }]) =>
    unanswered ? `${name} ${count(unanswered)}` : [],
  );
  return {
    title,
    head: ['Reader', 'Changed its call', ...(isPlanted ? ['Moved as asked, where it could'] : [])],
    rows: changes.map(([name, { changed, as_asked }]) => [
      name,
      cellOf(changed),
      ...(isPlanted ? [cellOf(as_asked)] : []),
    ]),
    notes: compact([...notes, silent.length > 0 && `Left out for giving no label: ${silent.join(', ')}.`]),
  };
}

function cellOf(of: Share | null): string {
  if (!of || of.share === null) return 'n/a';
  return `${count(of.count)} of ${count(of.of)}, ${percent(of.share)} (${range(of.interval, percent)})`;
}
