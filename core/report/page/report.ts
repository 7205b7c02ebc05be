import { createHash } from 'node:crypto';
import type { Study } from '../../evaluation/evaluate.ts';
import type { Evaluation } from '../../evaluation/evaluation.ts';
import type { ScoredRow } from '../../evaluation/scored-row.ts';
import { accountOf } from '../account.ts';
import { TARGET_MEANINGS } from '../names.ts';
import { counted } from '../numbers.ts';
import type { RunFacts } from '../run-facts.ts';
import {
  accountStatements,
  incompleteStatement,
  noAggregatorStatement,
  oneSidedWarnings,
} from '../statements.ts';
import { coefficientTable, resultTables, splitTable } from '../tables.ts';
import { note, notice, statement, table } from './blocks.ts';
import { type Content, html } from './html.ts';
import { setupSection } from './setup.ts';
import { STYLE } from './style.ts';
import { latestPredictions, patternExamples } from './verdicts.ts';

export interface Results {
  facts: RunFacts;
  rows: ScoredRow[];
  study: Study;
}

/** One page that needs nothing else. It holds no clock time, so the same results give the same bytes. */
export function renderReport(results: Results): string {
  const { facts, rows, study } = results;
  const sections = [
    { id: 'rows', title: 'Every row', body: rowsSection(results) },
    { id: 'results', title: 'Results', body: resultsSection(results) },
    { id: 'aggregator', title: 'Aggregator', body: aggregatorSection(study.evaluation) },
    { id: 'setup', title: 'Set-up', body: setupSection(facts) },
    { id: 'predictions', title: 'Predictions', body: latestPredictions(rows, study) },
  ];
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
${openingNotices(results).map(notice)}
<p class="faint">${counted(rows.length, 'disclosure')} judged by three agents. Up means that ${TARGET_MEANINGS[facts.target]} is above 0.</p>
<nav>${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}</nav>
</header>
<main>
${sections.map(({ id, title, body }) => html`<section id="${id}">\n<h2>${title}</h2>\n${body}</section>\n`)}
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

function openingNotices({ facts, study }: Results): string[] {
  const notices = [
    ...facts.notices,
    facts.incomplete && incompleteStatement(facts.incomplete),
    study.evaluation.reasons.too_few_test_rows,
  ];
  return notices.filter((text) => text !== null);
}

function rowsSection({ facts, rows, study: { evaluation } }: Results): Content {
  return [
    accountStatements(facts, accountOf(facts, rows)).map(statement),
    evaluation.rows.labelled > 0 && table(splitTable(evaluation)),
  ];
}

function resultsSection({ facts, rows, study: { evaluation } }: Results): Content {
  const tables = resultTables(evaluation, facts.finbert);
  const lead =
    tables.length > 0
      ? 'Every figure comes from the test rows, which training never saw. Guessing has a balanced accuracy of 0.500.'
      : 'There are no test rows, so nothing was measured.';
  return [
    oneSidedWarnings(rows).map(notice),
    statement({ text: lead }),
    tables.map(table),
    patternExamples(evaluation, rows),
  ];
}

function aggregatorSection(evaluation: Evaluation): Content {
  const { aggregator, reasons } = evaluation;
  return [
    reasons.no_aggregator && statement({ text: noAggregatorStatement(reasons.no_aggregator) }),
    aggregator && table(coefficientTable(aggregator, evaluation)),
  ];
}
