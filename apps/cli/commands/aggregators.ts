import { createInterface } from 'node:readline/promises';
import { Command } from 'commander';
import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { argument, Count, Switch } from '../../../core/setting.ts';
import type { PromotionConditions, Serving } from '../../operations/models/promotion.ts';
import type { Selection } from '../../operations/results/select-runs.ts';
import { StoreSettings } from '../../runtime/settings/services.ts';
import { optionsOf, parseText, tablesOption, withOptions } from '../options.ts';
import { printLine, tell } from '../output.ts';
import { inRecord } from '../session.ts';
import { withSelection } from './results.ts';

const PromotionSettings = z.object({
  ifInService: argument(
    'version',
    'change nothing unless this is in service now; 0 is the confidence vote',
    z.int('must be a version, or 0').min(0).optional(),
  ),
  strict: argument('', 'refuse if there is any warning', Switch, { conflicts: ['yes'] }),
  yes: argument('', 'at a terminal, go on without asking about warnings', Switch),
});

type Given = Selection &
  StoreSettings &
  z.infer<typeof PromotionSettings> & { json?: boolean; promote?: boolean; allRows?: boolean };

export function trainCommand(): Command {
  const command = new Command('train')
    .summary('fit and store an aggregator for live scoring')
    .description(
      'Fits an aggregator to the stored answers of backfills of one set-up, and stores it under a version number.',
    )
    .option('--all-rows', 'once it is tested, fit it again on all the rows, and store that')
    .option('--promote', 'put it in service at once')
    .option('--json', 'print its version and evaluation as JSON')
    .action(async (names: string[], given: Given) => {
      const { trainSelection } = await import('../../operations/results/select-runs.ts');
      const { printTrained } = await import('../print/results.ts');
      const { tellWarnings } = await import('../print/aggregators.ts');
      const trained = await inRecord(given, (db) => trainSelection(db, names, given));
      await printTrained(trained, given);
      if (given.allRows)
        tell(`Version ${trained.version} is fitted on all the rows. The figures are of the fit before that.`);
      tellWarnings(trained.warnings);
    });
  return withSelection(command, 'tradable, the only one that can be acted on', tablesOption());
}

export function aggregatorCommands(): Command[] {
  const list = new Command('aggregators')
    .description('list the stored aggregators, and which is in service')
    .option('--json', 'print JSON')
    .action(async (given: Given) => {
      const { aggregatorVersions } = await import('../../operations/models/aggregators.ts');
      const { readableVersions } = await import('../print/aggregators.ts');
      const versions = await inRecord(given, aggregatorVersions);
      await printLine(given.json ? JSON.stringify(versions) : readableVersions(versions));
    });
  const promote = new Command('promote')
    .description('put an aggregator in service, with its set-up, for live runs from now on')
    .argument('<version>', 'as `tribunal aggregators` shows it', (text) => parseText(Count, text))
    .action(async (version: number, given: Given) => printService(await promoteOrAsk(version, given)));
  const rollback = new Command('rollback')
    .description('go back to the aggregator that was in service before')
    .action(async (given: Given) => {
      const { rollBack } = await import('../../operations/models/promotion.ts');
      await printService(await inRecord(given, (db) => rollBack(db, given)));
    });
  withOptions(promote, optionsOf(PromotionSettings));
  withOptions(rollback, optionsOf(PromotionSettings.pick({ ifInService: true })));
  return [list, promote, rollback].map((command) => withOptions(command, optionsOf(StoreSettings)));
}

/** A script has nobody to ask, so it is warned and goes on, unless it is strict. */
async function promoteOrAsk(version: number, given: Given): Promise<Serving> {
  const { promote, Unconfirmed } = await import('../../operations/models/promotion.ts');
  const attempt = (conditions: PromotionConditions): Promise<Serving> =>
    inRecord(given, (db) => promote(db, version, conditions));
  if (given.yes || given.strict || !process.stdin.isTTY || !process.stderr.isTTY) return attempt(given);
  try {
    return await attempt({ ...given, strict: true });
  } catch (error) {
    if (!(error instanceof Unconfirmed)) throw error;
    (await import('../print/aggregators.ts')).tellWarnings(error.warnings);
    if (!(await agrees(`Promote version ${version} anyway? [y/N] `)))
      throw new InputError(`version ${version} was not promoted.`);
    return { ...(await attempt({ ifInService: error.inService })), warnings: [] };
  }
}

/** Ctrl-C and Ctrl-D are a no. */
async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: question });
  terminal.prompt();
  for await (const line of terminal) {
    terminal.close();
    return /^y(es)?$/i.test(line.trim());
  }
  return false;
}

async function printService(service: Serving): Promise<void> {
  const { readableService, tellWarnings } = await import('../print/aggregators.ts');
  await printLine(readableService(service));
  tellWarnings(service.warnings);
}
