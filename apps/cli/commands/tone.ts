import { Command } from 'commander';
import { printable } from '../../../core/report/printable.ts';
import { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import type { ToneOptions } from '../../operations/tone/documents.ts';
import {
  AgentSettings,
  FinbertSettings,
  LocalModelSettings,
  QuestionSettings,
} from '../../runtime/settings/models.ts';
import { ToneSettings } from '../../runtime/settings/tone.ts';
import { optionsOf, withOptions } from '../options.ts';
import { printLine } from '../output.ts';
import { withProgress } from '../session.ts';

/** Shared limits need the database, masking needs a release's date, and other agents are for `try`. */
const NOT_FOR_TONE = /-[rt]pm$|^mask$|-agent$/;

const TONE_HELP = `
Tone is (positive - negative sentences) / sentences, and its sign is the label. No database is used.
--agent takes the model flags of "run", such as --llm-url, --llm-model and --prompts.

Examples:
  tribunal tone filings/
  tribunal tone release.html --sentences --dictionary master-dictionary.csv
  tribunal tone calls.jsonl --json --finbert-model ProsusAI/finbert
  tribunal tone filings/ --dictionary master-dictionary.csv --no-finbert
  tribunal tone release.html --explain --attention guidance
  tribunal tone filings/ --similarity
  tribunal tone filings/ --classifier climatebert/distilroberta-base-climate-detector
  tribunal tone Sentences_AllAgree.txt --labelled --agent performance --sample 200
  tribunal tone my-labels.csv --adapt my-model --encoder google-bert/bert-base-uncased`;

export function toneCommand(): Command {
  const command = new Command('tone')
    .description('score disclosures with FinBERT alone')
    .argument('<input...>', 'files or folders: EDGAR submissions, HTML, text, CSV or JSON Lines')
    .option('--sentences', 'list every sentence with its probabilities')
    .option('--json', 'print a JSON line for each disclosure')
    .addHelpText('after', TONE_HELP)
    .action(async (inputs: string[], given: ToneOptions) => {
      const { measureTone } = await import('../../operations/tone/tone.ts');
      const { readableTone } = await import('../print/tone.ts');
      const json = given.json || given.embeddings;
      // Nothing is stored, so Ctrl-C needs no orderly stop: the model process ends with this one.
      await withProgress((progress) =>
        measureTone(inputs, given, progress, (results) =>
          printLine(
            results
              .map((each) =>
                json || 'cosine' in each ? JSON.stringify(each) : printable(readableTone(each)),
              )
              .join('\n'),
          ),
        ),
      );
    });
  return withOptions(
    command,
    optionsOf(FinbertSettings.omit({ finbert: true }).extend(LocalModelSettings.shape)),
    optionsOf(ToneSettings, 'Tools:'),
    optionsOf(InputSettings, 'Input:'),
    optionsOf(AgentSettings.extend(QuestionSettings.shape))
      .filter((option) => !NOT_FOR_TONE.test(option.name()))
      .map((option) => option.hideHelp()),
  );
}
