import { sql } from 'drizzle-orm';
import { hashOf } from '../../core/hash.ts';
import { LABELS } from '../../core/judgment/judgment.ts';
import type { SentenceTone } from '../../core/judgment/tone.ts';
import { array, insertRows, type Queries, rowsOf } from '../database.ts';
import { sentenceTones } from '../schema/results.ts';

/** The pieces of each sentence: one, unless it was too long for the model. */
export type ScoredSentences = Map<string, SentenceTone[]>;

function keyOf(finbert: string, sentence: string): string {
  return hashOf(`${finbert} ${sentence}`);
}

/** Those of the sentences that this FinBERT has scored. */
export async function findSentenceTones(
  db: Queries,
  finbert: string,
  sentences: string[],
): Promise<ScoredSentences> {
  const keys = sentences.map((sentence) => keyOf(finbert, sentence));
  const rows = await rowsOf<{ place: number; probabilities: number[]; pieces: string[] | null }>(
    db,
    sql`select place::int, probabilities, pieces from unnest(${array(keys, 'uuid')}) with ordinality asked(key, place),
        lateral (select * from ${sentenceTones} s where s.key = asked.key offset 0) found`,
  );
  return new Map(
    rows.map(({ place, probabilities, pieces }) => {
      const sentence = sentences[place - 1] as string;
      const toneOf = (text: string, piece: number): SentenceTone => {
        const entries = LABELS.map((label, at) => [label, probabilities[piece * LABELS.length + at]]);
        return { text, probabilities: Object.fromEntries(entries) };
      };
      return [sentence, (pieces ?? [sentence]).map(toneOf)];
    }),
  );
}

export function storeSentenceTones(
  tx: Queries,
  scored: { finbert: string; sentences: ScoredSentences }[],
): Promise<void> {
  const rows = scored.flatMap(({ finbert, sentences }) =>
    [...sentences].map(([sentence, pieces]) => ({
      key: keyOf(finbert, sentence),
      probabilities: pieces.flatMap((piece) => LABELS.map((label) => piece.probabilities[label])),
      pieces: pieces.length > 1 ? pieces.map(({ text }) => text) : null,
    })),
  );
  return insertRows(tx, sentenceTones, rows, sql`order by key on conflict do nothing`);
}
