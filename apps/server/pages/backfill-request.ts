import { firstFew } from '../../../core/quoted.ts';
import { count } from '../../../core/report/numbers.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import { agentsOf } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { loadAnalysis } from '../../../db/results/analyses.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { type AskedFilings, loadAsked } from '../../operations/runs/edgar-rows.ts';

const NAMED_FIRMS = 30;

type Fact = [name: string, value: string | null | undefined];

/** What the run was asked for, so that it can be told from another and asked for again. */
export async function requestFacts(db: Queries, run: Run): Promise<Content> {
  const [asked, setup, { windows, abnormal }] = await Promise.all([
    loadAsked(db, run),
    new Specs().setup(db, run.setup),
    loadAnalysis(db, run.analysis),
  ]);
  const facts: Fact[] = [
    ...(asked ? filingFacts(asked) : []),
    ['Agents', agentsOf(setup).join(', ')],
    ['Model', [...new Set(Object.values(setup.agents).map(({ model }) => model.name))].join(', ')],
    ['Return to predict', run.target],
    ['Price provider', run.pricing?.provider],
    ['Windows', windows?.map(({ from, to }) => `${from}:${to}`).join(', ')],
    ['Abnormal', abnormal],
  ];
  const given = facts.map(([name, value]) => (value ? html`<dt>${name}</dt><dd>${value}</dd>` : null));
  return html`<h2>What was asked for</h2><dl class="card">${given}</dl>`;
}

function filingFacts({ firms, from, to, forms, items, pilot }: AskedFilings): Fact[] {
  const names = firms && [...new Set(firms.map(({ ticker, cik }) => ticker ?? `CIK ${cik}`))];
  return [
    ['Firms', names ? firstFew(names, NAMED_FIRMS) : 'every filer'],
    ['Filed', `${from} to ${to}`],
    ['Forms', forms.join(', ')],
    ['Items', items.join(', ')],
    ['Pilot size', pilot && count(pilot.size)],
  ];
}
