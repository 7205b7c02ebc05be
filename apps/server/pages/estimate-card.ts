import { ROWS_FOR_A_VERDICT } from '../../../core/evaluation/shortfalls.ts';
import { NO_DAYS } from '../../../core/market/daily-series.ts';
import { UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { tickerKey } from '../../../core/market/ticker.ts';
import { firstFew } from '../../../core/quoted.ts';
import { agentName } from '../../../core/report/names.ts';
import { count, counted, dollars, duration } from '../../../core/report/numbers.ts';
import { note, notice } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import type { Choices, Preview } from '../../operations/runs/intake.ts';
import { forCallers } from '../advice.ts';
import { problem } from './parts.ts';
import { problemsTable } from './run-parts.ts';

const LISTED_PROBLEMS = 200;
const NAMED_TICKERS = 10;

type Figure = [name: string, value: string, remark: string];

export function estimateCard(preview: Preview, choices: Choices): Content {
  const { rows, excluded, gaps } = preview.estimate;
  if (rows === 0)
    return gaps.length > 0
      ? gaps.map((gap) => problem(forCallers(gap)))
      : notice('No filing matches. Check the firms, dates, forms and items.');
  const figures = figuresOf(preview).map(
    ([name, value, remark]) => html`<div><dt>${name}</dt><dd>${value}<small>${remark}</small></dd></div>`,
  );
  const priceProblems = preview.prices?.problems ?? [];
  return html`<section class="card estimate"><h2>Estimate</h2>
<dl>${figures}</dl>
${note(`Each disclosure is put to these agents: ${preview.agents.join(', ')}.`)}
${warningsOf(preview, choices).map((warning) => notice(forCallers(warning)))}
${preview.prices?.notices.map(note) ?? null}
${problemList(`${counted(excluded, 'row')} cannot be scored`, preview.problems, "The run's page will list them all.")}
${problemList(`The prices have ${counted(priceProblems.length, 'problem')}`, priceProblems, '')}
${rows > excluded && html`<div class="actions"><button class="primary" form="order" name="start" value="yes">Start the backfill</button></div>`}</section>`;
}

function problemList(title: string, problems: Preview['problems'], rest: string): Content {
  return (
    problems.length > 0 && [
      html`<h3>${title}</h3>`,
      problems.length > LISTED_PROBLEMS && note(`These are the first ${LISTED_PROBLEMS}. ${rest}`),
      problemsTable(title, problems.slice(0, LISTED_PROBLEMS)),
    ]
  );
}

function figuresOf({ estimate, coverage, provider, prices }: Preview): Figure[] {
  const {
    rows,
    excluded,
    downloads,
    stored_calls: stored,
    scoring_seconds: seconds,
    cost,
    most_cost: mostCost,
  } = estimate;
  const returns: Figure =
    provider || (prices && !coverage)
      ? ['Returns from', provider ? agentName(provider) : 'Your prices', '']
      : ['Returns', count(coverage?.labelled ?? 0), `of ${counted(rows - excluded, 'disclosure')}`];
  const figures: (Figure | false)[] = [
    ['Disclosures', count(rows - excluded), excluded > 0 ? `of ${counted(rows, 'row')}` : ''],
    returns,
    downloads > 0 && ['Downloads', count(downloads), `taking ${duration(estimate.download_seconds)}`],
    ['Model calls', count(estimate.calls), stored > 0 ? `beside ${count(stored)} already answered` : ''],
    ['Prompt tokens', count(estimate.prompt_tokens), 'a token is about four characters'],
    seconds !== null && ['Scoring time', duration(seconds), ''],
    cost === null || mostCost === null
      ? ['Cost', 'unknown', 'the server was started without --input-price']
      : ['Cost', dollars(cost), `at most ${dollars(mostCost)}`],
  ];
  return figures.filter((figure) => figure !== false);
}

function warningsOf(
  { estimate, coverage, provider, prices, hasWindows }: Preview,
  choices: Choices,
): string[] {
  const { maxCost, tickers = [] } = choices;
  // Which filings from EDGAR have a return is known only once they are downloaded.
  const lacksReturns = !provider && (coverage ? coverage.labelled === 0 : !prices);
  const unpriced = tickers.filter((ticker) => prices?.dailyOf(tickerKey(ticker)) === NO_DAYS);
  const most = provider || !coverage ? estimate.rows - estimate.excluded : coverage.labelled;
  return [
    ...estimate.gaps.map((gap) => `The list is incomplete. ${gap}`),
    lacksReturns &&
      `No disclosure has a return, so the report cannot say whether the predictions are right. ${prices ? 'The prices must hold the same tickers and days.' : 'It needs prices.'}`,
    ...(lacksReturns || provider ? [] : [...(coverage?.unlabelled ?? [])]).map(
      ([reason, rows]) =>
        `There is no return for ${counted(rows, 'disclosure')}: ${UNLABELLED_REASONS[reason]}.`,
    ),
    unpriced.length > 0 && `The prices do not name ${firstFew(unpriced, NAMED_TICKERS)}.`,
    hasWindows &&
      !lacksReturns &&
      !provider &&
      !(choices.factors?.length ? prices : prices?.benchmark) &&
      "The windows will be empty, since they need daily prices with the benchmark's among them.",
    !lacksReturns &&
      most < ROWS_FOR_A_VERDICT &&
      `You will get scores and a report, but no verdict on whether they predict returns. That takes about ${count(ROWS_FOR_A_VERDICT)} disclosures with a return.`,
    typeof maxCost === 'number' &&
      (estimate.cost ?? 0) > maxCost &&
      `It will probably pause at its limit of ${dollars(maxCost)} before it is done.`,
  ].filter((warning) => warning !== false);
}
