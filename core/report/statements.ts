import { labelOf } from '../aggregator/votes.ts';
import { compact, entriesOf, groupBy } from '../collections.ts';
import { FLAGS } from '../disclosure/disclosure.ts';
import { agentsOfRows, type ScoredRow } from '../evaluation/scored-row.ts';
import { UNLABELLED_REASONS } from '../market/target.ts';
import { memberOf } from '../panel/panel.ts';
import { agentsOf, agentsOfKind, type Setup } from '../setup.ts';
import { sumOf } from '../vectors.ts';
import { type Account, type ReasonGroup, tally } from './account.ts';
import { SOURCE_MEANINGS, toneName } from './names.ts';
import { count, counted, percent } from './numbers.ts';
import { type RunFacts, rowsByState, UNSCORED_STATES, type UnscoredState } from './run-facts.ts';
import { gapsStatement, windowsStatement } from './window-statements.ts';

const REASONS_PER_STATE = 5;
/** An agent is one-sided when it gives one label to this share of at least this many rows. */
const ONE_SIDED = { share: 0.9, rows: 10 };
/** Above this share of all tokens, the agents judged an excerpt. */
const MUCH_CUT = 0.25;

/** The words that the closing summary and the report share. */
export interface Statement {
  text: string;
  details?: string[];
}

export function incompleteStatement(reason: string): string {
  return `These results are incomplete: ${reason}`;
}

export function noAggregatorStatement(reason: string, rows: ScoredRow[]): string {
  if (rows.some(({ served }) => served?.aggregator))
    return `No new aggregator could be fitted to these rows. ${reason}`;
  return `No aggregator was trained to weigh the agents, so each prediction is their vote by confidence, with no probability. ${reason}`;
}

/** Unless it is `whole`, the account leaves out what went as planned, and why windows are missing. */
export function accountStatements(facts: RunFacts, account: Account, whole = true): Statement[] {
  const ofAllRows = {
    text: `${counted(account.found, 'row')} found = ${rowsByState(account)}.`,
    details: UNSCORED_STATES.flatMap((state) => unscoredDetails(account, state)),
  };
  if (account.scored === 0) return [ofAllRows];
  const { stated, violation } = account.confidence_sources;
  const flags = described(account.flags, FLAGS, (n, meaning) => `Rows that ${meaning}: ${n}.`);
  return compact([
    ofAllRows,
    returnsStatement(facts, account),
    facts.windows && (whole ? windowsStatement : gapsStatement)(facts.windows),
    ...flags.map((text) => ({ text })),
    whole || stated || violation ? judgmentsStatement(facts, account) : null,
    ...viewStatements(account),
    whole || account.texts_cut > 0 ? cutStatement(facts, account) : null,
    toneStatement(facts, account),
  ]);
}

/** What weakens every figure of a run. */
export function warningsOf(
  { setup }: RunFacts,
  rows: ScoredRow[],
  { tokens_read, tokens_cut }: Account,
): string[] {
  const [readers, share] = [readersOfCut(setup), tokens_cut / (tokens_read + tokens_cut)];
  const muchCut = `${readers} did not see ${percent(share)} of the text; raise --max-input-tokens, if the model allows it.`;
  return [...oneSidedWarnings(rows), ...(readers && share > MUCH_CUT ? [muchCut] : [])];
}

/** Null if every agent reads its text in blocks. */
function readersOfCut(setup: Setup): string | null {
  const inBlocks = agentsOf(setup).map((agent) => memberOf(setup.agents, agent).reads !== undefined);
  if (!inBlocks.includes(false)) return null;
  return inBlocks.includes(true) ? 'The agents that get the cut text' : 'The agents';
}

/** Agents that are one-sided in the same way share a sentence. */
function oneSidedWarnings(rows: ScoredRow[]): string[] {
  const oneSided = agentsOfRows(rows).flatMap((agent) => {
    const labels = rows.flatMap((row) => labelOf(memberOf(row.judgments, agent)) ?? []);
    if (labels.length < ONE_SIDED.rows) return [];
    return entriesOf(tally(labels))
      .filter(([, n]) => n / labels.length >= ONE_SIDED.share)
      .map(([label, n]) => ({
        agent,
        said: `said "${label}" for ${count(n)} of ${counted(labels.length, 'disclosure')}`,
      }));
  });
  return [...groupBy(oneSided, ({ said }) => said)].map(([said, alike]) => {
    const names = new Intl.ListFormat('en').format(alike.map(({ agent }) => agent));
    return alike.length > 1
      ? `The ${names} agents ${said}, so their labels say little.`
      : `The ${names} agent ${said}, so its label says little.`;
  });
}

function unscoredDetails(account: Account, state: UnscoredState): string[] {
  const groups = account.unscored_reasons.filter((group) => group.state === state);
  const rest = sumOf(groups.slice(REASONS_PER_STATE).map(({ n }) => n));
  const details = groups.slice(0, REASONS_PER_STATE).map(describeGroup);
  return rest > 0
    ? [...details, `${count(rest)} more ${state} for other reasons, listed in unscored.csv`]
    : details;
}

function describeGroup({ n, state, reason, origins }: ReasonGroup): string {
  const more = n > origins.length ? ` and ${count(n - origins.length)} more` : '';
  return `${count(n)} ${state}: ${reason} (${origins.join(', ')}${more})`;
}

function returnsStatement({ target, hasPrices }: RunFacts, account: Account): Statement {
  if (!hasPrices && account.labelled === 0) {
    return { text: 'No prices were given, so no row has a return: add --prices FILE to train and evaluate.' };
  }
  return {
    text: `${count(account.scored)} scored = ${count(account.labelled)} with a ${target} return + ${count(account.unlabelled)} without.`,
    details: described(
      account.unlabelled_reasons,
      UNLABELLED_REASONS,
      (n, meaning) => `${n} without: ${meaning}`,
    ),
  };
}

function judgmentsStatement(
  { setup }: RunFacts,
  { scored, confidence_sources: sources }: Account,
): Statement {
  const voters = agentsOfKind(setup, 'voter').length;
  const whose = voters < agentsOf(setup).length ? ' by the voters' : '';
  return {
    text: `${counted(scored * voters, 'judgment')}${whose}, of which ${count(sources.violation ?? 0)} had no usable reply.`,
    details: described(sources, SOURCE_MEANINGS, (n, meaning) => `${n} ${meaning}`),
  };
}

function viewStatements({ without_view = {}, scored }: Account): Statement[] {
  return entriesOf(without_view).map(([agent, n]) => ({
    text: `The ${agent} agent has no view on ${count(n)} of ${counted(scored, 'scored row')}.`,
  }));
}

function cutStatement({ setup }: RunFacts, account: Account): Statement {
  const budget = `the budget of ${counted(setup.budget, 'token')}`;
  const readers = readersOfCut(setup);
  if (!readers) return { text: `No text was cut: the agents read blocks that fit ${budget}.` };
  if (account.texts_cut === 0) return { text: `No text was cut: each fits ${budget}.` };
  const tokens = `${count(account.tokens_read)} of all ${count(account.tokens_read + account.tokens_cut)} tokens`;
  return {
    text: `Cut to ${budget}: ${count(account.texts_cut)} of ${counted(account.scored, 'text')}. ${readers} read ${tokens}.`,
  };
}

function toneStatement({ finbert }: RunFacts, { without_tone, scored }: Account): Statement | null {
  if ('missing' in finbert) return { text: `There is no FinBERT baseline: ${finbert.missing}` };
  if (without_tone === 0) return null;
  return {
    text: `${toneName(finbert)} has no label for ${count(without_tone)} of ${counted(scored, 'scored row')}.`,
  };
}

function described<Key extends string>(
  counts: Partial<Record<Key, number>>,
  meanings: Record<Key, string>,
  line: (n: string, meaning: string) => string,
): string[] {
  return entriesOf(meanings).flatMap(([key, meaning]) =>
    counts[key] ? line(count(counts[key]), meaning) : [],
  );
}
