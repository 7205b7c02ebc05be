import { z } from 'zod';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { argument, Count, Switch, Text } from '../../../core/setting.ts';

/** None has a variable, as one meant for another command must not change what `tone` prints. */
export const ToneSettings = z.object({
  dictionary: argument('file', "add a Loughran-McDonald word list's tone", Text),
  classifier: argument(
    'name',
    'any BERT or RoBERTa classifier, under its own labels, in place of FinBERT',
    Text,
  ),
  embeddings: argument('', 'add [CLS] embeddings; implies --json', Switch),
  similarity: argument(
    '',
    'the cosine of each pair of disclosures, or with --sentences of sentences',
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
});
export type ToneSettings = z.infer<typeof ToneSettings>;
