import { Command, Option } from 'commander';
import { AGENTS, type Agent } from '../../core/judgment/judgment.ts';
import { type AgentFlags, agentOptions, type QuestionFlags, questionOptions } from './agent-flags.ts';
import { positiveInteger } from './flag-values.ts';
import { type InputFlags, inputOptions } from './input-flags.ts';
import { finbertModelOption, type LocalModelFlags, localModelOptions } from './local-model-flags.ts';
import { grouped, withOptions } from './setting.ts';

export interface ToneFlags extends InputFlags, LocalModelFlags, AgentFlags, QuestionFlags {
  finbertModel: string;
  classifier?: string;
  dictionary?: string;
  sentences?: boolean;
  embeddings?: boolean;
  similarity?: boolean;
  labelled?: boolean;
  agent?: Agent;
  sample?: number;
  json?: boolean;
}

/** Shared limits need the database, and masking needs a release's date. */
const NOT_FOR_TONE = /-[rt]pm$|^mask$/;

const EXAMPLES = `
Tone is (positive - negative sentences) / sentences, and its sign is the label. No database is used.
--agent takes the model flags of "run", such as --llm-url, --llm-model and --prompts.

Examples:
  tribunal tone filings/
  tribunal tone release.html --sentences --dictionary master-dictionary.csv
  tribunal tone calls.jsonl --json --finbert-model ProsusAI/finbert
  tribunal tone filings/ --similarity
  tribunal tone filings/ --classifier climatebert/distilroberta-base-climate-detector
  tribunal tone Sentences_AllAgree.txt --labelled --agent performance --sample 200`;

export function toneCommand(): Command {
  const command = new Command('tone')
    .description('score disclosures with FinBERT alone')
    .argument('<input...>', 'files or folders: EDGAR submissions, HTML, text, CSV or JSON Lines')
    .option('--sentences', 'list every sentence with its probabilities')
    .option('--json', 'print a JSON line for each disclosure')
    .addHelpText('after', EXAMPLES)
    .action(async (inputs: string[], flags: ToneFlags) => {
      const { runTone } = await import('../operations/tone/tone.ts');
      await runTone(inputs, flags);
    });
  return withOptions(command, [
    finbertModelOption(),
    ...localModelOptions(),
    ...grouped('Tools:', toolOptions()),
    ...inputOptions(),
    ...[...agentOptions(), ...questionOptions()]
      .filter((option) => !NOT_FOR_TONE.test(option.name()))
      .map((option) => option.hideHelp()),
  ]);
}

/** None is a setting, as a variable meant for another command must not change what this one prints. */
function toolOptions(): Option[] {
  return [
    new Option('--dictionary <file>', "add a Loughran-McDonald word list's tone"),
    new Option(
      '--classifier <name>',
      'any BERT or RoBERTa classifier, under its own labels, in place of FinBERT',
    ),
    new Option('--embeddings', 'add [CLS] embeddings; implies --json').implies({ json: true }),
    new Option(
      '--similarity',
      'the cosine of each pair of disclosures, or with --sentences of sentences',
    ).conflicts(['embeddings', 'dictionary']),
    new Option(
      '--labelled',
      'measure accuracy on the inputs: tables of text and label, or sentence@label',
    ).conflicts(['sentences', 'embeddings', 'similarity']),
    new Option('--agent <name>', 'with --labelled, measure this agent too').choices(AGENTS),
    new Option('--sample <n>', 'with --labelled, use this many rows, the same each time').argParser(
      positiveInteger,
    ),
  ];
}
