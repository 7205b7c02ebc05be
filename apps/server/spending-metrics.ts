import type { Gauge } from 'prom-client';
import type { Queries } from '../../db/database.ts';
import { listTotals } from '../../db/spending/ledger.ts';
import { spendingToday } from '../operations/runs/spending.ts';

type NewGauge = (name: string, help: string, ...labelNames: string[]) => Gauge;

export async function measureSpending(db: Queries, gauge: NewGauge): Promise<void> {
  const [totals, today] = await Promise.all([listTotals(db), spendingToday(db)]);
  const calls = gauge('model_calls', 'Calls that a server may bill, for all time.', 'run', 'model');
  const tokens = gauge('tokens', 'Their tokens.', 'run', 'model', 'kind');
  const dollars = gauge('spent_dollars', 'Their cost, where the model has prices.', 'run', 'model');
  for (const { run, model, ...spent } of totals) {
    calls.set({ run, model }, spent.calls);
    tokens.set({ run, model, kind: 'prompt' }, spent.prompt_tokens);
    tokens.set({ run, model, kind: 'reply' }, spent.reply_tokens);
    if (spent.dollars !== null) dollars.set({ run, model }, spent.dollars);
  }
  gauge('spent_today_dollars', 'The cost of all calls since midnight in New York.').set(today.dollars ?? 0);
  gauge('reserved_today_dollars', "The most that today's unfinished calls can add.").set(
    today.reserved_dollars,
  );
  gauge('daily_limit_dollars', '+Inf where there is none.').set(today.limit ?? Number.POSITIVE_INFINITY);
}
