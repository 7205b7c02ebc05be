import { Command, type Option } from 'commander';
import { InputError } from '../../../core/errors.ts';
import { printable } from '../../../core/report/printable.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { pause } from '../../../workers/repeat.ts';
import type { Steering } from '../../operations/runs/steer.ts';
import { AgentSettings } from '../../runtime/settings/models.ts';
import { EvaluationSettings } from '../../runtime/settings/results.ts';
import type { PeriodSettings } from '../../runtime/settings/runs.ts';
import { StoreSettings } from '../../runtime/settings/services.ts';
import { EdgarSettings, type SourceSettings } from '../../runtime/settings/sources.ts';
import { LedgerSettings, type PaymentSettings, RunLimitSettings } from '../../runtime/settings/spending.ts';
import { optionsOf, withOptions } from '../options.ts';
import { printLine, tell } from '../output.ts';
import { inRecord, withProgress } from '../session.ts';

const LATEST = 5;
const WATCH_EVERY_MS = 2000;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

type SteeringGiven = StoreSettings & PaymentSettings & AgentSettings & SourceSettings;

const STEERING: Record<Steering, string> = {
  pause: 'stop working on a backfill for now',
  resume: 'let the workers go on with a backfill',
  cancel: 'give up what is left of a backfill, and keep what is done',
  retry: "try a backfill's failed tasks again, and ask again for missing filings, judgments and prices",
};

export function statusCommand(): Command {
  const command = new Command('status')
    .summary('show the progress of backfills, the latest rounds, and the live workers')
    .description(
      `Shows each stage's counts, rate and time left, the failures by cause, and the live workers. With no name: the ${LATEST} latest backfills or runs, any other that is at work, and the scheduler's ${LATEST} latest rounds.`,
    )
    .argument('[name...]', 'backfills or runs')
    .option('--all', 'every run and round in the record')
    .option('--watch', 'keep it up to date until Ctrl-C')
    .option('--json', 'print JSON; with --watch, a line each time')
    .action(
      async (names: string[], given: StoreSettings & { all?: boolean; watch?: boolean; json?: boolean }) => {
        const { overviewOf } = await import('../../operations/runs/steer.ts');
        const { readableStatus } = await import('../print/status.ts');
        const clear = given.watch && process.stdout.isTTY ? CLEAR_SCREEN : '';
        await inRecord(given, async (db, { signal }) => {
          while (!signal.aborted) {
            const overview = await overviewOf(db, names, given.all ? null : LATEST);
            await printLine(given.json ? JSON.stringify(overview) : clear + readableStatus(overview));
            if (!given.watch) return;
            await pause(WATCH_EVERY_MS, signal);
          }
        });
      },
    );
  return withOptions(command, optionsOf(StoreSettings));
}

export function steerCommands(): Command[] {
  return (Object.keys(STEERING) as Steering[]).map((action) => {
    const command = new Command(action)
      .description(STEERING[action])
      .argument('<name...>', 'as `tribunal status` shows them')
      .action((names: string[], given: SteeringGiven) => steerAndPrint(action, names, given));
    return withOptions(command, ownOptions(action), optionsOf(StoreSettings));
  });
}

async function steerAndPrint(action: Steering, names: string[], given: SteeringGiven): Promise<void> {
  const { steerNamed } = await import('../../operations/runs/steer.ts');
  const { cancelBatches } = await import('../../operations/runs/batches.ts');
  await inRecord(given, async (db, lifetime) => {
    const listAgain = async (run: Run): Promise<string[] | null> => {
      const edgar = await import('../../operations/runs/edgar-rows.ts');
      return withProgress((progress) =>
        edgar.listAgain({ pipeline: { db }, lifetime, progress }, given, run),
      );
    };
    const { changes, lacksWorkers } = await steerNamed(db, names, action, { ...given, listAgain });
    if (action === 'cancel') changes.push(...(await cancelBatches(db, names, given, lifetime.signal)));
    await printLine(printable(changes.join('\n')));
    if (lacksWorkers) tell('No worker is running: start `tribunal worker all` or `tribunal serve`.');
  });
}

function ownOptions(action: Steering): Option[] {
  if (action === 'retry') return optionsOf(EdgarSettings, 'To list missed filings:');
  if (action === 'resume') return optionsOf(RunLimitSettings);
  if (action !== 'cancel') return [];
  return optionsOf(AgentSettings, 'To cancel batches:').filter((option) =>
    /-(url|key|timeout)$/.test(option.name()),
  );
}

export function spendingCommand(): Command {
  const command = new Command('spending')
    .summary('show tokens and dollars by day, run and model, or set the daily limit')
    .description("Shows the ledger of the calls to model servers. Days are New York's.")
    .argument('[name]', 'only this backfill or run')
    .option('--json', 'print JSON')
    .action(
      async (
        run: string | undefined,
        given: StoreSettings & PeriodSettings & PaymentSettings & { json?: boolean },
      ) => {
        const { ledgerOf, limitDay } = await import('../../operations/runs/spending.ts');
        const { readableLedger } = await import('../print/status.ts');
        const { from, to, maxDailyCost } = given;
        if (run !== undefined && maxDailyCost !== undefined)
          throw new InputError('the daily limit is for all runs together; leave the name out.');
        const ledger = await inRecord(given, async (db) => {
          if (maxDailyCost !== undefined) await limitDay(db, maxDailyCost);
          return ledgerOf(db, { run, from, to });
        });
        await printLine(given.json ? JSON.stringify(ledger) : readableLedger(ledger));
      },
    );
  return withOptions(command, optionsOf(LedgerSettings), optionsOf(StoreSettings));
}

export function reviewCommand(): Command {
  const command = new Command('review')
    .summary('show the live record by month')
    .description(
      "Gives the live desk's returns after costs, accuracy, delay, failures, spending and drift in the labels, by month. It calls no model.",
    )
    .option('--json', 'print JSON')
    .action(async (given: EvaluationSettings & StoreSettings & { json?: boolean }) => {
      const { reviewLiveRecord } = await import('../../operations/results/review.ts');
      const review = await inRecord(given, (db) => reviewLiveRecord(db, given.costBps));
      if (given.json) return printLine(JSON.stringify(review, null, 2));
      if (review.months.length === 0)
        return printLine('Nothing has been scored live yet: see `tribunal scheduler --help`.');
      const { reviewTables } = await import('../../../core/report/review-tables.ts');
      const { renderBlocks } = await import('../../../core/report/terminal.ts');
      await printLine(renderBlocks(reviewTables(review)));
    });
  return withOptions(
    command,
    optionsOf(EvaluationSettings.pick({ costBps: true })),
    optionsOf(StoreSettings),
  );
}
