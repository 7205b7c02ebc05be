import Grid from 'cli-table3';
import { compact } from '../../../core/collections.ts';
import { rowName } from '../../../core/disclosure/left-out.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { count, duration, rate } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import { rowsByState } from '../../../core/report/run-facts.ts';
import { exactDollars, isAtRunLimit } from '../../../core/spending.ts';
import type { RoundStatus } from '../../../db/live/rounds.ts';
import { describeBatches, stateInWords, troublesOf } from '../../operations/runs/holdups.ts';
import { describeSpending, type Ledger, type LimitedSpending } from '../../operations/runs/spending.ts';
import type { RunStatus, WorkerStatus } from '../../operations/runs/status.ts';
import type { Overview } from '../../operations/runs/steer.ts';

export function readableStatus({ runs, rounds, workers, today }: Overview): string {
  const blocks = [...runs.map(readableRun), ...(rounds.length > 0 ? [readableRounds(rounds)] : [])];
  if (blocks.length === 0) blocks.push('Nothing has been submitted yet: see `tribunal backfill --help`.');
  blocks.push(...spendingLine('Today', today));
  return printable([...blocks, readableWorkers(workers)].join('\n\n'));
}

function spendingLine(heading: string, spending: LimitedSpending): string[] {
  const words = describeSpending(spending);
  return words ? [`${heading}: ${words}`] : [];
}

export function grid(head: string[], rows: string[][]): string {
  const table = new Grid({ head, style: { head: [], border: [], compact: true } });
  table.push(...rows);
  return table.toString();
}

function readableRun(run: RunStatus): string {
  const left = run.seconds_left === null ? '' : `, about ${duration(run.seconds_left)} left`;
  const headline = `${run.name}: ${stateInWords(run)}${left}. ${count(run.found)} found = ${rowsByState(run)}.`;
  const spent = spendingLine('Spent', run.spending);
  if (run.state === 'done') return [headline, ...spent, ...troublesOf(run)].join('\n');
  const stages = run.stages.map((stage) => [
    stage.stage,
    ...[stage.done, stage.waiting, stage.running, stage.failed, stage.workers].map((n) =>
      n === null ? '' : count(n),
    ),
    rate(stage.per_second),
    stage.seconds_left === null ? '' : duration(stage.seconds_left),
  ]);
  const mayRetry = run.failures.length > 0 || (run.halted && !isAtRunLimit(run.halted));
  const lines = compact([
    ...spent,
    describeBatches(run.with_provider),
    ...troublesOf(run),
    ...run.failures.map((failure) => `${count(failure.count)} failed in ${failure.stage}: ${failure.cause}`),
    run.failed_rows.length > 0 &&
      `The first to fail: ${[...new Set(run.failed_rows.map(rowName))].join('; ')}`,
    mayRetry && `Once the cause is mended: tribunal retry ${run.name}`,
    run.state === 'stopped' && `Run its command again, or leave it to workers: tribunal resume ${run.name}`,
  ]);
  const head = ['stage', 'done', 'waiting', 'running', 'failed', 'workers', 'rate', 'time left'];
  return [headline, grid(head, stages), ...lines.map((line) => line.replaceAll('\n', ' '))].join('\n');
}

function readableRounds(rounds: RoundStatus[]): string {
  const rows = rounds.map(({ name, started_at, status, found, signalled, webhook }) => [
    name,
    formatNewYork(Date.parse(started_at)).slice(0, 16).replace('T', ' '),
    status.replace('_', ' '),
    count(found),
    count(signalled),
    webhook ?? '',
  ]);
  const lines = rounds.flatMap(({ name, cause, webhook_error }) => [
    ...(cause ? [`${name}: ${cause}`] : []),
    ...(webhook_error ? [`${name}: the webhook failed: ${webhook_error}`] : []),
  ]);
  const head = ['round', 'began (New York)', 'status', 'found', 'signalled', 'webhook'];
  return [grid(head, rows), ...lines.map((line) => line.replaceAll('\n', ' '))].join('\n');
}

function readableWorkers(workers: WorkerStatus[]): string {
  if (workers.length === 0) return 'No worker is running.';
  const outages = new Set(
    workers.flatMap(({ host, outage }) => (outage ? `${host} waits on ${outage}` : [])),
  );
  const table = grid(
    ['worker', 'stage', 'model', 'device', 'rate'],
    workers.map(({ host, stage, model, device, per_second, outage }) => [
      host,
      stage,
      model ?? '',
      device ?? '',
      outage ? 'outage' : rate(per_second),
    ]),
  );
  return [table, ...outages].join('\n');
}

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
