import { Command } from 'commander';
import type { RobustnessOptions } from '../../operations/robustness/robustness.ts';
import { EvaluationSettings } from '../../runtime/settings/results.ts';
import { RobustnessSettings } from '../../runtime/settings/robustness.ts';
import { StoreSettings } from '../../runtime/settings/services.ts';
import { SpendingSettings } from '../../runtime/settings/spending.ts';
import { modelOptions, optionsOf, withOptions } from '../options.ts';
import { printLine } from '../output.ts';
import { inRecord, withProgress } from '../session.ts';

const ROBUSTNESS_HELP = `
Name the models as you did for the run. No run is changed, and the same command again reuses every reply.

Examples:
  tribunal robustness --llm-url http://localhost:8000/v1
  tribunal robustness sp500 --sample 200 --llm-url http://localhost:8000/v1 --rewrite-url http://big:8000/v1`;

export function robustnessCommand(): Command {
  const command = new Command('robustness')
    .summary('see whether other words, or a planted instruction, change the calls')
    .description(
      "Has a model reword a sample of a run's disclosures, plants an instruction in them, and counts how often the dictionary, FinBERT, each agent and the aggregator change their call.",
    )
    .argument('[name]', 'a backfill or run (default: the latest)')
    .option('--json', 'print the shares as JSON')
    .addHelpText('after', ROBUSTNESS_HELP)
    .action(
      async (name: string | undefined, given: RobustnessOptions & StoreSettings & { json?: boolean }) => {
        const { measureRobustness } = await import('../../operations/robustness/robustness.ts');
        const { readableRobustness } = await import('../print/robustness.ts');
        const result = await withProgress((progress) =>
          inRecord(given, (db, lifetime) => measureRobustness(db, name, given, { lifetime, progress })),
        );
        await printLine(given.json ? JSON.stringify(result, null, 2) : readableRobustness(result));
      },
    );
  return withOptions(
    command,
    optionsOf(RobustnessSettings),
    optionsOf(EvaluationSettings.pick({ dictionary: true }), '', {
      fallbacks: { dictionary: "the run's own" },
    }),
    optionsOf(SpendingSettings.omit({ maxDailyCost: true }), 'Spending:'),
    // New terms would leave the run's set-up without its server.
    modelOptions().filter((option) => option.name() !== 'llm-new-terms'),
    optionsOf(StoreSettings, 'Record:'),
  );
}
