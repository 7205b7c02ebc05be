import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { rowName } from '../../../core/disclosure/left-out.ts';
import { InputError } from '../../../core/errors.ts';
import { count, counted, dollars, duration } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import { renderSummary, renderTables } from '../../../core/report/terminal.ts';
import type { Trained } from '../../operations/results/select-runs.ts';
import type { Estimated } from '../../operations/runs/estimate.ts';
import type { Finished, Submitted } from '../../operations/runs/run.ts';
import { printLine, tell } from '../output.ts';

type Form = { json?: boolean };

/** Prints the tables and the account of every row, and fails if the run is not whole. */
export async function printResults(
  finished: Omit<Finished, 'name'> & { name?: string },
  { json }: Form,
): Promise<void> {
  const { facts, rows, study } = finished.results;
  const out = resolve(finished.out);
  const closing = [
    ...facts.notices.map(printable),
    renderSummary(facts, rows),
    '',
    ...(finished.name ? [`Name:        ${finished.name}`] : []),
    `Predictions: ${join(out, 'predictions.csv')}`,
    `Report:      ${join(out, 'report.html')}`,
  ].join('\n');
  if (json) {
    await printLine((await readFile(join(out, 'evaluation.json'), 'utf8')).trimEnd());
    tell(closing);
  } else {
    await printLine(`${renderTables(study.evaluation, facts)}\n\n${closing}`);
  }
  if (facts.incomplete)
    throw new InputError(
      `the results are incomplete; run the same command again once this is mended: ${facts.incomplete}`,
    );
  if (rows.length + facts.unscored.length === 0)
    throw new InputError('nothing was found to score; check the firms, dates, forms and items.');
  if (rows.length === 0)
    throw new InputError(`no disclosure could be scored; ${join(out, 'unscored.csv')} says why.`);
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
  const lines = [
    ...Object.entries(figures).map(([name, value]) => `${`${name}:`.padEnd(15)}${value}`),
    ...problems.slice(0, TOLD_PROBLEMS).map((row) => `${rowName(row)}: ${row.problem}`),
    ...(problems.length > TOLD_PROBLEMS
      ? [`These are the first ${TOLD_PROBLEMS}; the run's unscored.csv will list them all.`]
      : []),
    ...estimate.gaps.map((gap) => `Incomplete: ${gap}`),
    ...(budget < serverBudget
      ? [`With --llm-url, up to ${count(serverBudget)} tokens of each text would be read.`]
      : []),
    'Nothing was downloaded or scored.',
  ];
  return printLine(printable(lines.join('\n')));
}

export function printTrained(
  { results, version, promoted }: Trained,
  { json, promote }: Form & { promote?: boolean },
): Promise<void> {
  const { facts, rows, study } = results;
  const { target } = facts;
  tell(renderSummary(facts, rows));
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
      : `${renderTables(study.evaluation, facts)}\n\nStored as version ${version}, for the ${target} return. ${next}`,
  );
}
