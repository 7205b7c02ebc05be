import { deflateSync, inflateSync } from 'node:zlib';
import type { Measured } from '../../../core/judgment/judgment.ts';
import type { FullRow } from '../../../core/report/columns.ts';
import { collectGarbageSooner } from '../../runtime/heap.ts';

const MANY_ROWS = 100_000;
const ROWS_PER_PACK = 2000;

/**
 * Makes room for the evaluation of many rows, which is when a study takes the most memory. Their rationales are
 * empty until the function that it gives is called.
 */
export function spareMemory(rows: FullRow[], many = MANY_ROWS): () => void {
  if (rows.length < many) return () => {};
  collectGarbageSooner();
  const answersIn = (pack: number): Pick<Measured, 'rationale'>[] =>
    rows
      .slice(pack * ROWS_PER_PACK, (pack + 1) * ROWS_PER_PACK)
      .flatMap(({ judgments, others = {} }) => [...Object.values(judgments), ...Object.values(others)]);
  const packs = Array.from({ length: Math.ceil(rows.length / ROWS_PER_PACK) }, (_, pack) => {
    const answers = answersIn(pack);
    const packed = deflateSync(JSON.stringify(answers.map(({ rationale }) => rationale)), { level: 1 });
    for (const answer of answers) answer.rationale = '';
    return packed;
  });
  return () => {
    for (const [pack, packed] of packs.splice(0).entries()) {
      const rationales: string[] = JSON.parse(inflateSync(packed).toString());
      for (const [at, answer] of answersIn(pack).entries()) answer.rationale = rationales[at] as string;
    }
  };
}
