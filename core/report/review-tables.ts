import { compact } from '../collections.ts';
import { MIN_DAYS } from '../evaluation/bootstrap.ts';
import { exactDollars } from '../spending.ts';
import type { LabelShift } from '../trading/label-shifts.ts';
import type { Delay, Review, ReviewPeriod } from '../trading/review.ts';
import { count, counted, duration, figure, percent, range, ratio, signedPercent } from './numbers.ts';
import { notTradedStatement } from './portfolio-table.ts';
import type { Table } from './tables.ts';

type Named = ReviewPeriod & { month: string };

/** A line for each month, and one for all of them where there are several. */
export function reviewTables({ months, total, cost_bps }: Review): Table[] {
  const periods = months.length > 1 ? [...months, { month: 'All', ...total }] : months;
  return [
    returnsTable(periods, total, cost_bps),
    accuracyTable(periods),
    delayTable(periods),
    failuresTable(periods),
    spendingTable(periods, total),
    labelShiftTable(months),
  ].filter(({ rows }) => rows.length > 0);
}

function returnsTable(periods: Named[], total: ReviewPeriod, costBps: number): Table {
  const ifHeld = (positions: number, share: number): string => (positions > 0 ? signedPercent(share) : 'n/a');
  return {
    title: 'Returns of the positions that were signalled',
    head: [
      'Month',
      'After costs',
      'Before costs',
      'Settled',
      'Unsettled',
      'Drawdown',
      'Sharpe ratio',
      '95% interval',
    ],
    rows: periods.map(({ month, returns: { positions, unsettled, gross, net } }) => [
      month,
      ifHeld(positions, net.total_return),
      ifHeld(positions, gross.total_return),
      count(positions),
      count(unsettled),
      ifHeld(positions, -net.max_drawdown),
      ratio(net.sharpe),
      range(net.sharpe_interval, ratio),
    ]),
    notes: [
      `Each is held from the open to the close, as in the backtest, and every purchase and sale costs ${counted(costBps, 'basis point')}. An unsettled position has no return yet, and is left out. The drawdown and the Sharpe ratio are after costs, and the ratio needs ${MIN_DAYS} days with a position.`,
      notTradedStatement(total.returns.not_traded, 'firm-day'),
    ],
  };
}

function accuracyTable(periods: Named[]): Table {
  return {
    title: 'Accuracy of the predictions that were made in time',
    head: ['Month', 'Target', 'Predictions', 'Settled', 'Accuracy', 'Balanced accuracy', '95% interval'],
    rows: periods.flatMap(({ month, accuracy }) =>
      accuracy.map((finding) => [
        month,
        finding.target,
        count(finding.predictions),
        count(finding.n),
        figure(finding.accuracy),
        figure(finding.balanced_accuracy),
        range(finding.interval),
      ]),
    ),
    notes: [
      `These count whether or not they were traded. Guessing gives a balanced accuracy of 0.500. Its interval needs rises and falls on ${MIN_DAYS} days or more.`,
    ],
  };
}

function delayTable(periods: Named[]): Table {
  const cell = (delay: Delay): string =>
    delay ? `${duration(delay.median)} (${duration(delay.p95)})` : 'n/a';
  return {
    title: 'Delay',
    head: ['Month', 'Accepted to seen', 'Seen to signalled', 'Accepted to signalled'],
    rows: periods.map(({ month, delay }) => [month, ...Object.values(delay).map(cell)]),
    notes: ['Each is the median, with the 95th percentile in brackets.'],
  };
}

function failuresTable(periods: Named[]): Table {
  return {
    title: 'Failures',
    head: [
      'Month',
      'Rounds',
      'Retried',
      'Feed failed',
      'Incomplete',
      'Undelivered',
      'Rows',
      'Unscored',
      'After the fact',
    ],
    rows: periods.map(({ month, failures }) => [month, ...Object.values(failures).map(count)]),
    notes: [
      'A round counts as it stands now, and is undelivered while its webhook lacks a call. One that got over an outage of the feed counts as retried. A row is after the fact if its return had begun when it was predicted, as a reaction return always has; it may still have been traded.',
    ],
  };
}

function spendingTable(periods: Named[], { spending: { unpriced_calls } }: ReviewPeriod): Table {
  return {
    title: 'Spending on live work',
    head: ['Month', 'Calls', 'Prompt tokens', 'Reply tokens', 'Dollars'],
    rows: periods.map(({ month, spending: { calls, prompt_tokens, reply_tokens, dollars } }) => [
      month,
      ...[calls, prompt_tokens, reply_tokens].map(count),
      dollars === null ? 'n/a' : exactDollars(dollars),
    ]),
    notes: compact([
      unpriced_calls > 0 &&
        `The dollars leave out ${counted(unpriced_calls, 'call')} to models without prices.`,
    ]),
  };
}

function labelShiftTable(months: Named[]): Table {
  const labelsOf = ({ shares, training_shares }: LabelShift): string =>
    Object.entries(shares)
      .map(
        ([label, share]) =>
          `${label} ${percent(share)}${training_shares ? ` (${percent(training_shares[label] ?? 0)})` : ''}`,
      )
      .join(', ');
  return {
    title: "Shifts in the agents' labels",
    head: ['Month', 'Version', 'Agent', 'Rows', 'Labels (in training)', 'Largest shift'],
    rows: months.flatMap(({ month, drift }) =>
      drift.map((each) => [
        month,
        String(each.version ?? 'vote'),
        each.agent,
        count(each.n),
        labelsOf(each),
        each.shift === null ? 'n/a' : `${each.drifted ? 'drifted: ' : ''}${percent(each.shift)}`,
      ]),
    ),
    notes: [
      "An agent has drifted when a label's share is at least 10 points and three standard errors from its share in that version's training rows.",
    ],
  };
}
