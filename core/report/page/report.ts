import { createHash } from 'node:crypto';
import type { Drift } from '../../evaluation/drift.ts';
import type { Study } from '../../evaluation/evaluate.ts';
import type { Evaluation } from '../../evaluation/evaluation.ts';
import type { ScoredRow } from '../../evaluation/scored-row.ts';
import { agentsOf, agentsOfKind } from '../../setup.ts';
import { type Account, accountOf } from '../account.ts';
import { departuresOf } from '../departures.ts';
import { leadTable, liveTable, targetTable, uncertaintyBlocks } from '../exploratory-blocks.ts';
import { targetMeaning } from '../names.ts';
import { counted, inWords } from '../numbers.ts';
import { portfolioBlock } from '../portfolio-table.ts';
import type { Finbert, RunFacts } from '../run-facts.ts';
import { accountStatements, incompleteStatement, noAggregatorStatement, warningsOf } from '../statements.ts';
import {
  coefficientTables,
  isMeasured,
  type ReportBlock,
  resultBlocks,
  splitTable,
  whyUnmeasured,
  withoutBlanks,
} from '../tables.ts';
import { choiceStatement, EXPLORATORY, verdictDetails } from '../verdict-statements.ts';
import { note, notice, statement, table } from './blocks.ts';
import { latestPredictions, patternExamples } from './cards.ts';
import { calibrationChart, methodsChart, portfolioChart, regimesChart, timeChart } from './charts.ts';
import { driftSection } from './drift.ts';
import { type Content, html } from './html.ts';
import { setupSection } from './setup.ts';
import { STYLE } from './style.ts';

const NO_LIVE_RECORD =
  'None of these rows was predicted before its return began, so this report is a backtest. "tribunal report --live" adds the live runs.';

const AGGREGATOR =
  "An aggregator is a logistic regression on the agents' answers. It is trained on the earliest 60% of the rows, and chosen on the next 20%, the development rows.";

export interface ReportSection {
  id: string;
  title: string;
  body: Content;
  exploratory?: true;
}

export interface Results {
  facts: RunFacts;
  rows: ScoredRow[];
  study: Study;
  /** Where there are windows. */
  drift?: Drift | undefined;
}

/** One page that needs nothing else. It holds no clock time, so the same results give the same bytes. */
export function renderReport(results: Results): string {
  const { facts, rows, study } = results;
  const { evaluation } = study;
  const account = accountOf(facts, rows);
  const agents = agentsOf(facts.setup).length;
  const voters = agentsOfKind(facts.setup, 'voter').length;
  const departures = departuresOf(facts, account, evaluation).map((text) => html`<li>${text}</li>\n`);
  const sections: ReportSection[] = [
    { id: 'rows', title: 'What became of every row', body: rowsSection(results, account) },
    { id: 'results', title: "The paper's tables", body: resultsSection(results), exploratory: true },
    {
      id: 'uncertainty',
      title: 'Could it be luck?',
      body: uncertaintySection(evaluation, facts),
      exploratory: true,
    },
    ...driftSections(results),
    { id: 'trading', title: 'Could it be traded?', body: tradingSection(evaluation), exploratory: true },
    {
      id: 'live',
      title: 'Live record',
      body: block(liveTable(evaluation) ?? NO_LIVE_RECORD),
      exploratory: true,
    },
    { id: 'aggregator', title: 'How the answers are combined', body: aggregatorSection(evaluation, rows) },
    { id: 'departures', title: 'Departures from the paper', body: html`<ul>${departures}</ul>` },
    { id: 'setup', title: 'Set-up', body: setupSection(facts) },
    { id: 'predictions', title: 'The latest predictions', body: latestPredictions(rows, study) },
  ];
  const about = `${counted(rows.length, 'disclosure')} judged by ${inWords(agents)} ${agents === 1 ? 'agent' : 'agents'}${voters < agents ? `, with ${counted(voters, 'voter')} among them` : ''}. Up means that ${targetMeaning(facts.target)} is above 0.`;
  const brief = accountStatements(facts, account, false).map(({ text }) => text);
  const lead = [
    statement({ text: about, details: brief }),
    html`<p><a href="#rows">See the details.</a></p>`,
  ];
  return renderPage(
    evaluation,
    { notices: openingNotices(results, account), lead, finbert: facts.finbert },
    sections,
  );
}

interface Opening {
  notices: string[];
  /** What was studied. */
  lead: Content;
  finbert?: Finbert;
}

/** The verdict, one chart and one table, and then the sections, folded. */
export function renderPage(
  evaluation: Evaluation,
  { notices, lead, finbert }: Opening,
  sections: ReportSection[],
): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${securityPolicy()}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tribunal report</title>
<style>${STYLE}</style>
</head>
<body>
<header>
<h1>Tribunal report</h1>
${verdictBlock(evaluation)}
${notices.map(notice)}
${leadFigures(evaluation, finbert)}
<div class="note">${lead}</div>
${note(EXPLORATORY)}
</header>
<main>
${sections.map(section)}
</main>
<footer>${note('A research tool, not investment advice.')}</footer>
</body>
</html>
`.source;
}

/** The page may use its own style sheet and nothing else: no script, and no request. */
function securityPolicy(): string {
  const style = createHash('sha256').update(STYLE.source).digest('base64');
  return `default-src 'none'; style-src 'sha256-${style}'; base-uri 'none'; form-action 'none'`;
}

function leadFigures(evaluation: Evaluation, finbert?: Finbert): Content {
  const figures = leadTable(evaluation, finbert);
  return (
    figures !== null &&
    html`<div class="pair">${methodsChart(evaluation)}<div>${block(figures)}${evaluation.choice !== null && note(AGGREGATOR)}</div></div>`
  );
}

/** The id is inside the fold, because a browser unfolds what holds the target of a link. */
function section({ id, title, body, exploratory }: ReportSection): Content {
  const tag = exploratory === true && html` <small>exploratory</small>`;
  return html`<details class="part"><summary><h2>${title}${tag}</h2></summary>\n<section id="${id}">\n${body}</section></details>\n`;
}

function verdictBlock(evaluation: Evaluation): Content {
  const details = verdictDetails(evaluation).map((text) => statement({ text }));
  return html`<div class="card" id="verdict"><p class="headline">${evaluation.verdict.headline}</p>\n${details}</div>`;
}

function openingNotices({ facts, rows }: Results, account: Account): string[] {
  const incomplete = facts.incomplete ? [incompleteStatement(facts.incomplete)] : [];
  return [...facts.notices, ...incomplete, ...warningsOf(facts, rows, account)];
}

function rowsSection({ facts, study: { evaluation } }: Results, account: Account): Content {
  return [
    accountStatements(facts, account).map(statement),
    evaluation.rows.labelled > 0 && table(splitTable(evaluation)),
  ];
}

function resultsSection({ facts, rows, study: { evaluation } }: Results): Content {
  return [resultBlocks(evaluation, facts.finbert).map(block), patternExamples(evaluation, rows)];
}

function aggregatorSection(evaluation: Evaluation, rows: ScoredRow[]): Content {
  const { reasons } = evaluation;
  const choice = choiceStatement(evaluation);
  return [
    reasons.no_aggregator && statement({ text: noAggregatorStatement(reasons.no_aggregator, rows) }),
    choice && statement({ text: choice }),
    coefficientTables(evaluation).map(table),
  ];
}

export function uncertaintySection(evaluation: Evaluation, { finbert }: Partial<RunFacts>): Content {
  if (!isMeasured(evaluation)) return block(whyUnmeasured(evaluation));
  const charts = [regimesChart, calibrationChart, timeChart].map((draw) => draw(evaluation));
  return [
    charts.some(Boolean) && html`<div class="pair">${charts}</div>\n`,
    uncertaintyBlocks(evaluation, finbert).map(block),
  ];
}

function driftSections({ drift, facts, rows }: Results): ReportSection[] {
  if (!drift || !facts.windows) return [];
  const body = driftSection(drift, facts.windows, rows.length);
  return [{ id: 'drift', title: 'Returns around the event (drift)', body, exploratory: true }];
}

export function tradingSection(evaluation: Evaluation): Content {
  const [figures, curve] = [portfolioBlock(evaluation), portfolioChart(evaluation)];
  return [
    block(targetTable(evaluation)),
    typeof figures === 'string'
      ? block(figures)
      : html`<div class="pair"><div>${block(figures)}</div>${curve}</div>`,
  ];
}

export function block(content: ReportBlock): Content {
  const shown = withoutBlanks(content);
  if (shown === null) return null;
  return typeof shown === 'string' ? statement({ text: shown }) : table(shown);
}
