import { recordOf } from '../../../core/collections.ts';
import type { Column } from '../../../core/report/columns.ts';
import {
  type CallsByVersion,
  type Changes,
  changesOf,
  VERSIONS,
  type Version,
} from '../../../core/robustness/changes.ts';
import { FAULTS, type Fault, type Rewording } from '../../../core/robustness/rewrite.ts';
import { csvChunks, jsonChunks, writeWhole } from '../results/write-results.ts';

/** What became of one disclosure. */
export interface TestedDisclosure {
  id: string;
  passages: Rewording[];
  calls: CallsByVersion;
}

/** Users read this as JSON. */
export interface Robustness {
  run: string;
  seed: number;
  rewriter: string;
  /** Its version. Null is the confidence vote. */
  aggregator: number | null;
  folder: string;
  disclosures: number;
  /** Those with a rewrite that was scored. */
  rewritten: number;
  passages: number;
  failed_passages: Record<Fault, number>;
  readers: Record<string, Record<Version, Changes>>;
}

export function countChanges(
  tested: TestedDisclosure[],
  readers: string[],
  measures: string[],
): Pick<Robustness, 'disclosures' | 'rewritten' | 'passages' | 'failed_passages' | 'readers'> {
  const [calls, passages] = [tested.map((each) => each.calls), tested.flatMap((each) => each.passages)];
  return {
    disclosures: tested.length,
    rewritten: calls.filter(({ rewrite }) => rewrite).length,
    passages: passages.length,
    failed_passages: recordOf(FAULTS, (kind) => passages.filter(({ fault }) => fault === kind).length),
    readers: recordOf(readers, (reader) =>
      recordOf(VERSIONS, (version) => changesOf(calls, reader, version, !measures.includes(reader))),
    ),
  };
}

export function writeRobustness(summary: Robustness, tested: TestedDisclosure[]): Promise<void> {
  const passages = tested.flatMap(({ id, passages: own, calls }) =>
    own.map((passage) => ({ id, scored: calls.rewrite && !passage.fault ? 'yes' : 'no', ...passage })),
  );
  const versions = tested.flatMap(({ id, calls }) =>
    (['original', ...VERSIONS] as const).flatMap((version) => {
      const cells = Object.entries(calls[version] ?? {}).map(([reader, call]) => [`${reader}_call`, call]);
      return calls[version] ? { id, version, ...Object.fromEntries(cells) } : [];
    }),
  );
  const columns = (...names: string[]): Column<Record<string, string | null>>[] =>
    names.map((name) => [name, (row) => row[name] ?? null]);
  const calls = Object.keys(summary.readers).map((reader) => `${reader}_call`);
  return writeWhole(summary.folder, {
    'rewrites.csv': csvChunks(columns('id', 'scored', 'fault', 'original', 'rewrite'), passages),
    'calls.csv': csvChunks(columns('id', 'version', ...calls), versions),
    'robustness.json': jsonChunks(summary),
  });
}
