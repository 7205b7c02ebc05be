import { Command } from 'commander';
import { PROFILES } from '../../core/setup.ts';
import type { InspectFlags } from '../operations/inspect.ts';
import { inputOptions, priceOptions } from './input-flags.ts';
import { printLine, tell } from './output.ts';
import { positiveInteger, setting } from './setting.ts';

const EXAMPLES = `
Examples:
  tribunal inspect filings/ --prices prices.csv
  tribunal inspect release.html --ticker AAPL --released-at "2024-05-02 16:30" --max-input-tokens 2048
  tribunal inspect calls.csv --column text=remarks --json > checked.jsonl`;

export function inspectCommand(): Command {
  const command = new Command('inspect')
    .description('show how input is read: ticker, time, cleaned text and returns (no database, no model)')
    .argument('<input...>', 'files or folders: EDGAR submissions, HTML, text, or tables of disclosures')
    .option('--json', 'a JSON line for each disclosure, with its whole text')
    .addOption(
      setting(
        '--max-input-tokens <n>',
        'show the text as cut to this many tokens, and what was cut',
      ).argParser(positiveInteger),
    )
    .addOption(
      setting('--profile <name>', 'whose rule cuts the text')
        .choices(Object.keys(PROFILES))
        .default('default'),
    )
    .addHelpText('after', EXAMPLES)
    .action(printInspection);
  for (const option of [...priceOptions(), ...inputOptions()]) command.addOption(option);
  return command;
}

async function printInspection(inputs: string[], flags: InspectFlags & { json?: boolean }): Promise<void> {
  const [{ inspect }, { readableForm }] = await Promise.all([
    import('../operations/inspect.ts'),
    import('../operations/inspect-readable.ts'),
  ]);
  // A reader such as `head` leaves once it has seen enough, and there is nothing here to clean up.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit();
  });
  for await (const inspection of inspect(inputs, flags, tell)) {
    await printLine(flags.json ? JSON.stringify(inspection) : readableForm(inspection));
  }
}
