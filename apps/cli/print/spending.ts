import { count } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import { exactDollars } from '../../../core/spending.ts';
import { describeSpending, type Ledger } from '../../operations/runs/spending.ts';
import { grid } from './status.ts';

export function readableLedger({ today, lines }: Ledger): string {
  const rows = lines.map((line) => [
    line.day,
    line.run ?? '(none)',
    line.model,
    ...[line.calls, line.estimated_calls, line.prompt_tokens, line.reply_tokens].map(count),
    line.dollars === null ? 'no prices' : exactDollars(line.dollars),
  ]);
  const head = ['day', 'run', 'model', 'calls', 'estimated', 'prompt tokens', 'reply tokens', 'cost'];
  const table = rows.length > 0 ? grid(head, rows) : 'The ledger has no such call.';
  return printable(`${table}\nToday: ${describeSpending(today) ?? 'no call.'}`);
}
