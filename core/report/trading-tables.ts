import { MIN_DAYS } from '../evaluation/bootstrap.ts';
import type { Evaluation } from '../evaluation/evaluation.ts';
import type { Performance } from '../evaluation/portfolio.ts';
import { TARGET_FORMS } from '../evaluation/targets.ts';
import { findingsTable } from './exploratory-tables.ts';
import { count, counted, range, signedPercent } from './numbers.ts';
import type { Table } from './tables.ts';

export function targetTable({ targets }: Evaluation): Table | null {
  if (TARGET_FORMS.every((form) => targets[form].labelled === 0)) return null;
  return findingsTable(
    'Each target, with a split and an aggregator of its own',
    ['Target', 'Test rows'],
    TARGET_FORMS.map((form) => ({ ...targets[form], name: form.replace('_', ', ') })),
    ["Only the tradable return begins when one can act. An abnormal return is less the benchmark's."],
  );
}

export function portfolioTable({ portfolio, settings }: Evaluation): Table | null {
  if (!portfolio) return null;
  const { n, positions, days, days_traded, gross, net } = portfolio;
  const ratio = (value: number | null): string => value?.toFixed(2) ?? 'n/a';
  const row = (name: string, cell: (side: Performance) => string): string[] => [name, cell(gross), cell(net)];
  return {
    title: `A long-short portfolio on ${counted(n, 'test row')} of the tradable return`,
    head: ['Figure', 'Before costs', 'After costs'],
    rows: [
      row('Total return', (side) => signedPercent(side.total_return)),
      row('Sharpe ratio, a year', (side) => ratio(side.sharpe)),
      row('Its 95% interval', (side) => range(side.sharpe_interval, ratio)),
      row('Deepest drawdown', (side) => signedPercent(-side.max_drawdown)),
    ],
    notes: [
      `${counted(positions, 'position')} on ${count(days_traded)} of ${counted(days, 'trading day')}, each from the open to the close. Each side has half the capital; an empty side stays in cash. Every purchase and sale costs ${counted(settings.cost_bps, 'basis point')} (--cost-bps); borrowing is free, and rows without prices are not traded.`,
      ...(net.sharpe === null
        ? [`A Sharpe ratio needs returns that vary over at least ${MIN_DAYS} days with a position.`]
        : []),
    ],
  };
}

export function noPortfolioStatement({ reasons }: Evaluation): string | null {
  return (
    reasons.no_portfolio && `There is no portfolio, which takes the tradable return. ${reasons.no_portfolio}`
  );
}

export function liveTable({ live }: Evaluation): Table | null {
  if (live.length === 0) return null;
  return findingsTable(
    'Live predictions against what then happened',
    ['Target', 'Predictions', 'Settled'],
    live.map((result) => ({ ...result, name: result.target, cells: [count(result.predictions)] })),
    [
      'Each was stored before its return began, by whatever was in service then. Settled ones have a return by now.',
    ],
  );
}
