import type { ScoredRow } from '../../core/evaluation/scored-row.ts';
import { AGENTS, byAgent, type Judgment } from '../../core/judgment/judgment.ts';
import type { Outcomes, Target } from '../../core/market/target.ts';
import type { UnscoredRow } from '../../core/report/run-facts.ts';
import type { Database } from '../../db/database.ts';
import { storeOutcomes } from '../../db/members.ts';
import { type RunRow, runRowPages } from '../../db/run-rows.ts';
import type { Run } from '../../db/runs.ts';
import type { PriceBook } from '../../workers/prices/read-prices.ts';

export interface GatheredRows {
  scored: (ScoredRow & { disclosure: number })[];
  unscored: UnscoredRow[];
}

/** Labels the run's rows from its own prices, and sorts each into scored or not, with the reason. */
export async function gatherRows(
  db: Database,
  run: Run,
  { prices, target, blocked }: { prices: PriceBook; target: Target; blocked: string | null },
): Promise<GatheredRows> {
  const gathered: GatheredRows = { scored: [], unscored: [] };
  for await (const page of runRowPages(db, run)) {
    const labelled: { position: number; outcomes: Outcomes }[] = [];
    for (const row of page) {
      if (!AGENTS.every((agent) => row.judgments?.[agent])) {
        gathered.unscored.push({ id: row.id, origin: row.origin, ...whyUnscored(row, blocked) });
        continue;
      }
      const outcomes = prices.outcomesOf(row);
      labelled.push({ position: row.position, outcomes });
      gathered.scored.push(scoredRow(row, outcomes, target));
    }
    await storeOutcomes(db, run.id, labelled);
  }
  return gathered;
}

function scoredRow(row: RunRow, outcomes: Outcomes, target: Target): GatheredRows['scored'][number] {
  const { ticker, releasedAt, form, items, flags, finbertLabel, finbertTone } = row;
  const { tokensBefore, tokensAfter } = row.cut as NonNullable<RunRow['cut']>;
  return {
    id: row.id as string,
    disclosure: row.disclosure as number,
    ticker,
    releasedAt,
    form,
    items,
    flags: [...new Set(flags)],
    judgments: byAgent((agent) => row.judgments?.[agent] as Judgment),
    finbertLabel,
    finbertTone,
    outcomes,
    returnDate: outcomes[target].date,
    return: outcomes[target].value,
    tokensRead: tokensAfter,
    tokensCut: tokensBefore - tokensAfter,
  };
}

function whyUnscored(row: RunRow, blocked: string | null): Pick<UnscoredRow, 'state' | 'problem'> {
  if (row.excludedReason !== null) return { state: 'excluded', problem: row.excludedReason };
  if (row.empty) {
    const onlyPdf = row.flags.includes('pdf_only_exhibit');
    return {
      state: 'excluded',
      problem: onlyPdf ? 'its only text is in a PDF or an image' : 'it has no text after cleaning',
    };
  }
  const { stage, state, error } = row.task ?? { stage: 'preprocess', state: 'ready', error: null };
  return {
    state: state === 'failed' ? 'failed' : 'waiting',
    problem: error ? `${stage}: ${error}` : (blocked ?? `${stage} has not run`),
  };
}
