import { z } from 'zod';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { argument, Count, Switch, Text } from '../../../core/setting.ts';

export const DEFAULT_HELD_OUT = 0.3;
const NOT_FOR_WORDS = ['similarity', 'labelled', 'adapt'];

/** None has a variable, as one meant for another command must not change what `tone` prints. */
export const ToneSettings = z.object({
  dictionary: argument('file', "add a Loughran-McDonald word list's tone", Text),
  finbert: argument('', 'run no classifier: only --dictionary, or --agent', z.boolean().default(true), {
    conflicts: ['classifier', 'embeddings', 'similarity', 'explain', 'attention', 'adapt'],
  }),
  classifier: argument(
    'name',
    'any BERT or RoBERTa classifier, under its own labels, in place of FinBERT',
    Text,
  ),
  explain: argument('', "show the words that each sentence's label rests on; implies --sentences", Switch, {
    conflicts: NOT_FOR_WORDS,
  }),
  attention: argument(
    'word',
    "show this word's attention to the others in its sentence; implies --sentences",
    Text,
    {
      conflicts: NOT_FOR_WORDS,
    },
  ),
  embeddings: argument('', 'add [CLS] embeddings; implies --json', Switch),
  similarity: argument(
    '',
    'a matrix of cosines between disclosures, or with --sentences between sentences',
    Switch,
    { conflicts: ['embeddings', 'dictionary'] },
  ),
  labelled: argument(
    '',
    'measure accuracy on the inputs: tables of text and label, or sentence@label',
    Switch,
    { conflicts: ['sentences', 'embeddings', 'similarity'] },
  ),
  agent: argument('name', 'with --labelled, measure this agent too', z.enum(PAPER_AGENTS).optional()),
  sample: argument('n', 'with --labelled, use this many rows, the same each time', Count.optional()),
  adapt: argument(
    'folder',
    'train a classifier on the inputs, which are as for --labelled, and save it here',
    Text,
    {
      conflicts: ['sentences', 'embeddings', 'similarity', 'dictionary', 'classifier', 'agent', 'sample'],
    },
  ),
  encoder: argument('name', 'with --adapt, the BERT or RoBERTa model to build on (default: FinBERT)', Text),
  heldOut: argument(
    'share',
    `with --adapt, the share of rows that is kept for measuring (default: ${DEFAULT_HELD_OUT})`,
    z.number('must be a number from 0.05 to 0.5; 0.3 means 30%').min(0.05).max(0.5).optional(),
  ),
});
export type ToneSettings = z.infer<typeof ToneSettings>;
