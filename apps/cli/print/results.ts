import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { compact } from '../../../core/collections.ts';
import { rowName } from '../../../core/disclosure/left-out.ts';
import { InputError } from '../../../core/errors.ts';
import type { Evaluation } from '../../../core/evaluation/evaluation.ts';
import { MIN_TEST_ROWS, ROWS_FOR_A_VERDICT } from '../../../core/evaluation/shortfalls.ts';
import { leadTable } from '../../../core/report/exploratory-blocks.ts';
import { count, counted, dollars, duration } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import { subsampleTables, withoutBlanks } from '../../../core/report/tables.ts';
import {
  renderBlocks,
  renderExploration,
  renderSummary,
  renderTables,
  renderVerdict,
} from '../../../core/report/terminal.ts';
import type { Trained } from '../../operations/results/select-runs.ts';
import type { Estimated } from '../../operations/runs/estimate.ts';
import type { Finished, Submitted } from '../../operations/runs/run.ts';
import { printLine, tell } from '../output.ts';

/** `next` is a command's own advice on what to do after it. */
type Form = { json?: boolean; tables?: boolean; next?: string };

/** Prints the verdict, the account of every row and what to do next, and fails if the run is not whole. */
export async function printResults(finished: Finished, form: Form): Promise<void> {
  const { facts, rows } = finished.results;
  const out = resolve(finished.out);
  if (form.json) await printLine((await readFile(join(out, 'evaluation.json'), 'utf8')).trimEnd());
  await (form.json ? tell : printLine)(closingSummary(finished, form));
  if (facts.incomplete)
    throw new InputError(
      `the results are incomplete; run the same command again once this is mended: ${facts.incomplete}`,
    );
  if (rows.length + facts.unscored.length === 0)
    throw new InputError('nothing was found to score; check the firms, dates, forms and items.');
  if (rows.length === 0)
    throw new InputError(`no disclosure could be scored; ${join(out, 'unscored.csv')} says why.`);
}

export function closingSummary({ name, out, results }: Finished, { json, tables, next }: Form): string {
  const { facts, rows, study } = results;
  const { evaluation } = study;
  return renderBlocks([
    tables && !json ? renderTables(evaluation, facts) : null,
    renderVerdict(evaluation, facts),
    // Whoever gave --by asked for this table.
    ...(tables ? [] : subsampleTables(evaluation).map(withoutBlanks)),
    [...facts.notices.map(printable), renderSummary(facts, rows, Boolean(json || tables))].join('\n'),
    [
      `Name:        ${name}`,
      `Predictions: ${resolve(out, 'predictions.csv')}`,
      `Report:      ${resolve(out, 'report.html')}`,
      next ?? nextStep(results, Boolean(json || tables)),
    ].join('\n'),
  ]);
}

function nextStep({ facts, rows, study }: Finished['results'], hasDetail: boolean): string {
  const { labelled } = study.evaluation.rows;
  if (facts.incomplete) return 'Next, mend what is named above, and run the same command again.';
  if (rows.length === 0) return 'Next, check your input: unscored.csv lists each row that was left out.';
  if (labelled === 0) return 'Next, read the predictions. To test them, give prices that cover these rows.';
  if (study.evaluation.split.test < MIN_TEST_ROWS)
    return `Next, open the report. Only the latest fifth is tested, so a verdict takes about ${count(ROWS_FOR_A_VERDICT)} rows with a return.`;
  return `Next, open the report.${hasDetail ? '' : ' To print its tables here, add --tables.'}`;
}

/** `evaluate` may write no report, so its summary holds the main table. */
export function readableEvaluation(evaluation: Evaluation, { tables }: Form): string {
  const verdict = renderVerdict(evaluation);
  return renderBlocks(
    tables
      ? [renderTables(evaluation), renderExploration(evaluation), verdict]
      : [
          verdict,
          leadTable(evaluation),
          ...subsampleTables(evaluation).map(withoutBlanks),
          'Next, add --tables to print every table, or --out DIR to write the report.',
        ],
  );
}

export async function printSubmitted({ status, gaps }: Submitted, { json }: Form): Promise<void> {
  const { name, found, excluded, unserved } = status;
  for (const stage of unserved)
    tell(`No worker serves ${stage} for this set-up yet: start \`tribunal worker ${stage}\`.`);
  const next = `Follow it with \`tribunal status ${name} --watch\`; \`tribunal report ${name}\` writes its results.`;
  await printLine(
    json
      ? JSON.stringify(status)
      : `Submitted ${name}: ${counted(found, 'row')}, ${excluded} excluded. ${next}`,
  );
  for (const gap of gaps.slice(1)) tell(printable(gap));
  if (gaps.length > 0)
    throw new InputError(
      `the backfill is incomplete; run the same command again to list the rest: ${gaps[0]}`,
    );
}

const TOLD_PROBLEMS = 20;

export function printEstimate(
  { estimate, problems, budget, serverBudget }: Estimated,
  { json }: Form,
): Promise<void> {
  if (json) return printLine(JSON.stringify(estimate));
  const { rows, excluded, downloads, calls, scoring_seconds: seconds, cost, most_cost: mostCost } = estimate;
  const figures = {
    Disclosures: `${count(rows)}${excluded > 0 ? `, of which ${count(excluded)} cannot be scored` : ''}`,
    Downloads: downloads > 0 ? `${count(downloads)}, taking ${duration(estimate.download_seconds)}` : 'none',
    'Model calls': `${count(calls)}, beside ${count(estimate.stored_calls)} that the record has already answered`,
    'Prompt tokens': `about ${count(estimate.prompt_tokens)}, at most ${count(estimate.most_prompt_tokens)} (${count(budget)} of each text)`,
    'Reply tokens': `about ${count(estimate.reply_tokens)}`,
    'Scoring time': seconds === null ? 'give --calls-per-second' : duration(seconds),
    Cost:
      cost === null || mostCost === null
        ? 'give --input-price and --output-price'
        : `about ${dollars(cost)}, at most ${dollars(mostCost)}, before any discount for cached prompts`,
  };
  const lines = compact([
    ...Object.entries(figures).map(([name, value]) => `${`${name}:`.padEnd(15)}${value}`),
    ...problems.slice(0, TOLD_PROBLEMS).map((row) => `${rowName(row)}: ${row.problem}`),
    problems.length > TOLD_PROBLEMS &&
      `These are the first ${TOLD_PROBLEMS}; the run's unscored.csv will list them all.`,
    ...estimate.gaps.map((gap) => `Incomplete: ${gap}`),
    budget < serverBudget &&
      `With --llm-url, up to ${count(serverBudget)} tokens of each text would be read.`,
    'Nothing was downloaded or scored.',
  ]);
  return printLine(printable(lines.join('\n')));
}

export function printTrained(
  { results, version, promoted }: Trained,
  { json, tables, promote }: Form & { promote?: boolean },
): Promise<void> {
  const { facts, rows, study } = results;
  const { target } = facts;
  tell(renderSummary(facts, rows, Boolean(json || tables)));
  if (version === null)
    throw new InputError(`no aggregator was trained. ${study.evaluation.reasons.no_aggregator}`);
  if (promote && !promoted) {
    throw new InputError(
      `version ${version} was stored but not promoted, as its rows are incomplete: ${facts.incomplete} To use it anyway: tribunal promote ${version}`,
    );
  }
  const next = promoted ? 'It is now in service.' : `Put it in service with \`tribunal promote ${version}\`.`;
  return printLine(
    json
      ? JSON.stringify({ version, target, promoted, ...study.evaluation })
      : renderBlocks([
          tables ? renderTables(study.evaluation, facts) : null,
          renderVerdict(study.evaluation, facts),
          `Stored as version ${version}, for the ${target} return. ${next}`,
        ]),
  );
}
