import { Command } from 'commander';
import type { PrintFlags } from '../operations/inspect/print.ts';
import { agentOptions, questionOptions } from './agent-flags.ts';
import { inputOptions, priceOptions } from './input-flags.ts';
import { localModelOptions } from './local-model-flags.ts';
import { grouped, withOptions } from './setting.ts';

const EXAMPLES = `
--as-agents takes the model flags of "run", such as --llm-url and --llm-model. It asks no agent anything.

Examples:
  tribunal inspect filings/ --prices prices.csv
  tribunal inspect filings/ --id 0099900001-24-000002 --as-agents --llm-url http://localhost:8000/v1
  tribunal inspect release.html --ticker AAPL --released-at "2024-05-02 16:30" --max-input-tokens 2048
  tribunal inspect calls.csv --column text=remarks --json > checked.jsonl`;

export function inspectCommand(): Command {
  const command = new Command('inspect')
    .description(
      'Show how input is read: ticker, time, cleaned text and returns. Needs no database or model.',
    )
    .argument('<input...>', 'files or folders: EDGAR submissions, HTML, text, or tables of disclosures')
    .option('--json', 'a JSON line for each disclosure, with its whole text')
    .option('--full', 'show each whole text, not just its opening')
    .option('--id <id...>', 'show only these disclosures, each whole')
    .option('--as-agents', "show exactly what a run's agents would read, and what would be cut")
    .addHelpText('after', EXAMPLES)
    .action(async (inputs: string[], flags: PrintFlags) => {
      const { printInspections } = await import('../operations/inspect/print.ts');
      await printInspections(inputs, flags);
    });
  return withOptions(command, [
    ...priceOptions(),
    ...inputOptions(),
    ...grouped('Cutting (by an estimate of tokens, unless --as-agents is given):', questionOptions()),
    ...[...agentOptions(), ...localModelOptions()].map((option) => option.hideHelp()),
  ]);
}
