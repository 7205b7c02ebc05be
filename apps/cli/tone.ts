import { Command } from 'commander';
import { type InputFlags, inputOptions } from './input-flags.ts';
import { finbertModelOption, type LocalModelFlags, localModelOptions } from './local-model-flags.ts';

export interface ToneFlags extends InputFlags, LocalModelFlags {
  finbertModel: string;
  sentences?: boolean;
  json?: boolean;
}

const EXAMPLES = `
Tone is (positive - negative sentences) / sentences, and its sign is the label. No database is used.

Examples:
  tribunal tone filings/
  tribunal tone release.html --sentences
  tribunal tone calls.jsonl --json --finbert-model ProsusAI/finbert`;

export function toneCommand(): Command {
  const command = new Command('tone')
    .description('score disclosures with FinBERT alone')
    .argument('<input...>', 'files or folders: EDGAR submissions, HTML, text, CSV or JSON Lines')
    .option('--sentences', 'list every sentence with its probabilities')
    .option('--json', 'print a JSON line for each disclosure')
    .addHelpText('after', EXAMPLES);
  for (const option of [finbertModelOption(), ...localModelOptions(), ...inputOptions()])
    command.addOption(option);
  return command.action(async (inputs: string[], flags: ToneFlags) => {
    const { printTones } = await import('../operations/tone.ts');
    await printTones(inputs, flags);
  });
}
