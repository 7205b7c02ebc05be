import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import type { Budget, InspectFlags } from '../operations/inspect.ts';
import type { BudgetFlags } from '../operations/inspect-budget.ts';
import { withLifetime } from '../runtime/lifetime.ts';
import { agentOptions, questionOptions } from './agent-flags.ts';
import { inputOptions, priceOptions } from './input-flags.ts';
import { localModelOptions } from './local-model-flags.ts';
import { printLine, tell } from './output.ts';
import { grouped, withOptions } from './setting.ts';

type Flags = InspectFlags & BudgetFlags & { json?: boolean; full?: boolean };

const LONG_LISTING = 1000;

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
    .action(printInspections);
  return withOptions(command, [
    ...priceOptions(),
    ...inputOptions(),
    ...grouped('Cutting (by an estimate of tokens, unless --as-agents is given):', questionOptions()),
    ...[...agentOptions(), ...localModelOptions()].map((option) => option.hideHelp()),
  ]);
}

async function printInspections(inputs: string[], flags: Flags): Promise<void> {
  if (!flags.asAgents && !flags.mask && flags.maxInputTokens === undefined) return print(inputs, flags);
  const { budgetOf } = await import('../operations/inspect-budget.ts');
  await withLifetime(async (lifetime) =>
    print(inputs, flags, await budgetOf(flags, lifetime), lifetime.signal),
  );
}

async function print(inputs: string[], flags: Flags, budget?: Budget, signal?: AbortSignal): Promise<void> {
  const [{ inspect }, { readableForm }] = await Promise.all([
    import('../operations/inspect.ts'),
    import('../operations/inspect-readable.ts'),
  ]);
  const whole = Boolean(flags.full || flags.id);
  let printed = 0;
  for await (const inspection of inspect(inputs, flags, tell, budget)) {
    signal?.throwIfAborted();
    // Left alone, V8 lets garbage reach four times the live heap, so a long listing would peak above a short one.
    if (++printed === LONG_LISTING) setFlagsFromString('--heap-growing-percent=20');
    await printLine(flags.json ? JSON.stringify(inspection) : readableForm(inspection, whole));
  }
}
