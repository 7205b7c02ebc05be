import { filingLink } from '../../../core/disclosure/filing-link.ts';
import { LACKS_FEATURE } from '../../../core/evaluation/extras.ts';
import { returnStart } from '../../../core/market/returns.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { PAPER_ROSTER, type Roster, rosterOf } from '../../../core/panel/roster.ts';
import { tally } from '../../../core/report/account.ts';
import { agentColumns, type Column, forecastColumns, rowColumns } from '../../../core/report/columns.ts';
import { counted } from '../../../core/report/numbers.ts';
import type { UnscoredRow } from '../../../core/report/run-facts.ts';
import type { SignalStatus } from '../../../core/schedule.ts';
import type { Database } from '../../../db/database.ts';
import type { Round } from '../../../db/live/rounds.ts';
import { findSignalledElsewhere, loadSightings, type Sighting } from '../../../db/live/sightings.ts';
import { giveServedExtras, type PredictedRow, type RunRow } from '../../../db/results/run-rows.ts';
import type { RunProgress } from '../../../db/runs/run-progress.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { blockage } from '../runs/holdups.ts';
import { gatherRows } from './gather-rows.ts';
import { csvChunks, jsonChunks, writeWhole } from './write-results.ts';

/** `signalledAt` is null only for a row that version 0.1.0 signalled. */
export type SignalRow = PredictedRow & Pick<Sighting, 'seenAt' | 'signalledAt'>;

export interface Signal {
  round: Round;
  status: SignalStatus;
  cause: string | null;
  roster: Roster;
  rows: SignalRow[];
  /** What the round found and has no prediction for. */
  unscored: UnscoredRow[];
  /** Those of them that an agent gave no label for. */
  unjudged: RunRow[];
  /** For a timed round that follows polls, the filings that those had not found. */
  missed?: number;
}

export function signalColumns(roster: Roster): Column<SignalRow>[] {
  return [
    ...rowColumns('id', 'ticker', 'released_at'),
    ...forecastColumns<SignalRow>(({ served }) => served, 'probability', 'prediction', 'method', 'threshold'),
    ['aggregator_version', (row) => row.version],
    ['target', (row) => row.target],
    ['sample', ({ served }) => served.sample],
    ['predicted_at', ({ served }) => formatNewYork(served.madeAt.getTime())],
    ['late', (row) => Number(row.flags.includes('late'))],
    ['first_tradable_at', firstTradable],
    ['link', filingLink],
    ...rowColumns('form', 'items'),
    ...agentColumns(roster, 'label', 'confidence', 'rationale'),
    ...rowColumns('flags'),
    ...agentColumns(roster, 'score', 'probabilities'),
    ['seen_at', ({ seenAt }) => formatNewYork(seenAt)],
    ['signalled_at', ({ signalledAt }) => (signalledAt === null ? null : formatNewYork(signalledAt))],
  ];
}

export const STILL_SCORING = 'the workers are still at it.';
const UNJUDGED = "an agent's replies had no label";
const SIGNALLED_BY = 'was signalled by';

/** On EDGAR an excluded filing only lacks the items asked for. In a folder it is a file to mend. */
export function isOfFolder({ kind, through }: Round): boolean {
  return kind !== 'poll' && through === null;
}

/** The round as the record has it now. `progress` is read first, so a signal never claims more than it holds. */
export async function readSignal(
  db: Database,
  round: Round,
  scoring: { run: Run; progress: RunProgress } | undefined,
): Promise<Signal> {
  const { rows, unscored, unjudged } = scoring
    ? await readRows(db, scoring.run)
    : { rows: [], unscored: [], unjudged: [] };
  const roster = scoring ? rosterOf(await new Specs().setup(db, scoring.run.setup)) : PAPER_ROSTER;
  const signal = { round, roster, rows, unscored, unjudged };
  if (round.feed !== 'read')
    return {
      ...signal,
      status: round.feed === 'held' ? 'incomplete' : 'feed_failed',
      cause: round.feedCause,
    };
  if (!scoring) return { ...signal, status: 'nothing_filed', cause: null };
  if (scoring.progress.unscored > 0)
    return { ...signal, status: 'incomplete', cause: whyUnscored(scoring.progress) };
  const refused = tally(
    unscored
      .map(({ problem }) => problem)
      .filter((problem) => problem === UNJUDGED || problem.startsWith(LACKS_FEATURE)),
  );
  const causes = Object.entries(refused).map(
    ([problem, rows = 0]) => `no signal for ${counted(rows, 'disclosure')}: ${problem}.`,
  );
  const refusals = unscored.filter(({ problem }) => !problem.startsWith(SIGNALLED_BY));
  if (causes.length === 0 && rows.length === 0 && isOfFolder(round) && refusals[0])
    causes.push(`every new file or row was refused, such as ${refusals[0].origin}: ${refusals[0].problem}.`);
  if (causes.length === 0) return { ...signal, status: 'complete', cause: null };
  return { ...signal, status: 'incomplete', cause: causes.join(' ') };
}

async function readRows(db: Database, run: Run): Promise<Pick<Signal, 'rows' | 'unscored' | 'unjudged'>> {
  const { scored, unscored } = await gatherRows(db, [run], { target: run.target });
  const sightings = new Map((await loadSightings(db, { run: run.id })).map((each) => [each.position, each]));
  // Two rounds have one row if they found it at the same moment, or if the first was cancelled.
  const elsewhere = await findSignalledElsewhere(db, run);
  const [rows, unjudged]: [SignalRow[], RunRow[]] = [[], []];
  for (const row of scored) {
    const { seenAt, signalledAt } = sightings.get(row.position) as Sighting;
    const [place, other] = [{ id: row.id, origin: run.name }, elsewhere.get(row.position)];
    if (other) unscored.push({ ...place, state: 'excluded', problem: `${SIGNALLED_BY} ${other}` });
    else if (row.flags.includes('no_judgment')) {
      unscored.push({ ...place, state: 'failed', problem: UNJUDGED });
      unjudged.push(row);
    } else if (row.served) rows.push({ ...row, served: row.served, seenAt, signalledAt });
    else unscored.push({ ...place, state: 'waiting', problem: 'aggregate has not run' });
  }
  await giveServedExtras(db, rows);
  return { rows, unscored, unjudged };
}

function whyUnscored({ state, halted, unscored, queues, failures }: RunProgress): string {
  const waiting = queues.filter((queue) => queue.leadsToPrediction && queue.waiting > 0);
  const failure = failures.find(({ stage }) =>
    queues.some((queue) => queue.stage === stage && queue.leadsToPrediction),
  );
  const cause = (): string => {
    if (halted) return `the spending was stopped, because ${halted}`;
    if (state !== 'active') return `the run is ${state}.`;
    if (waiting.some((queue) => queue.healthyWorkers === 0)) return blockage(waiting);
    return failure ? `${failure.stage} failed: ${failure.cause}` : STILL_SCORING;
  };
  return `no prediction yet for ${counted(unscored, 'disclosure')}: ${cause()}`;
}

/** What the signal's JSON file and the webhook both say of the round. */
export function summaryOf({ round, status, cause, rows, unscored, missed }: Signal): Record<string, unknown> {
  const { name, kind, since, through, notices } = round;
  const counts = { found: rows.length + unscored.length, scored: rows.length, missed };
  return { round: name, kind, status, cause, since, through, ...counts, notices };
}

/** With no row, only a round that is whole has a CSV file, so that an empty one never hides a failure. */
export function writeSignal(folder: string, signal: Signal): Promise<void> {
  const { round, status, cause, rows } = signal;
  const unscored = signal.unscored.map(({ problem, ...row }) => ({ ...row, reason: problem }));
  const table = csvChunks([...signalColumns(signal.roster), ['round_status', () => status]], rows);
  return writeWhole(folder, {
    ...((rows.length > 0 || cause === null) && { [`${round.name}.csv`]: table }),
    [`${round.name}.json`]: jsonChunks({ ...summaryOf(signal), unscored }),
  });
}

function firstTradable(row: SignalRow): string | null {
  const start = returnStart(row, 'tradable');
  return start === null ? null : formatNewYork(start);
}
