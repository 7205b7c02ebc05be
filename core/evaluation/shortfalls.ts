import { count, counted } from '../report/numbers.ts';
import { type Dated, daysOf, MIN_BLOCKS, MIN_DAYS } from './bootstrap.ts';
import { countUp, type Move } from './metrics.ts';
import { countLabelled, type LabelledRow, type Split } from './split.ts';

const MIN_LABELLED_ROWS = 30;
export const MIN_TEST_ROWS = 200;
export const ROWS_FOR_A_VERDICT = 5 * MIN_TEST_ROWS;

/** Why no aggregator can be trained, and what it would take. It never looks at a test row's return. */
export function whyUntrainable(split: Split): string | null {
  const { train, dev, overlapping } = split;
  const labelled = countLabelled(split);
  if (labelled < MIN_LABELLED_ROWS) {
    return `Training needs at least ${MIN_LABELLED_ROWS} rows with a return, and there ${labelled === 1 ? 'is' : 'are'} ${count(labelled)}.`;
  }
  if (overlapping?.length && (train.length === 0 || dev.length === 0)) {
    return `Training needs a longer period or a shorter window: that of every ${train.length === 0 ? 'training' : 'development'} row reaches into the next part.`;
  }
  if (dev.length === 0) {
    return 'Training needs returns on more dates: one date is never split, which leaves no development rows to choose C on.';
  }
  const oneClass = oneClassOnly(train, 'training row') ?? oneClassOnly(dev, 'development row');
  return (
    oneClass && `Training needs both rises and falls in the training and development rows, but ${oneClass}.`
  );
}

/** Why these rows give no balanced accuracy. */
export function whyUnmeasurable(rows: Move[], noun = 'test row'): string | null {
  if (rows.length === 0) return `There are no ${noun}s.`;
  const oneClass = oneClassOnly(rows, noun);
  return oneClass && `Both rises and falls are needed, but ${oneClass}.`;
}

/** For rows that have a balanced accuracy and got no interval. */
export function whyNoInterval(rows: Dated[], noun = 'test row'): string {
  const { blocks, count: span } = daysOf(rows);
  if (blocks && blocks.count < MIN_BLOCKS)
    return `An interval needs at least ${MIN_BLOCKS} blocks of ${blocks.length} trading days, the window's length, and the ${counted(rows.length, noun)} fill ${Math.floor(blocks.count)}.`;
  const days = blocks?.days ?? span;
  const found = `the ${counted(rows.length, noun)} fall on ${counted(days, 'day')}`;
  return days < MIN_DAYS
    ? `An interval needs at least ${MIN_DAYS} days, and ${found}.`
    : `An interval needs rises and falls on several days each; ${found}, and nearly all are of one class.`;
}

export function whyNoDictionary(test: LabelledRow[]): string | null {
  const lacking = test.filter((row) => typeof row.dictionaryTone !== 'number').length;
  if (lacking === 0) return null;
  if (lacking === test.length)
    return 'No test row has a dictionary tone: give run, report or export a word list with --dictionary.';
  return `The dictionary tone is missing for ${count(lacking)} of ${counted(test.length, 'test row')}.`;
}

export function whyNoFinbert(test: LabelledRow[]): string | null {
  const lacking = test.filter((row) => row.finbertLabel === null).length;
  if (lacking === 0) return null;
  if (lacking === test.length) return 'No test row has a tone label.';
  return `The tone label is missing for ${count(lacking)} of ${counted(test.length, 'test row')}, and a table's methods share their rows.`;
}

export function whyInconclusive(split: Split): string | null {
  const { test } = split;
  if (test.length >= MIN_TEST_ROWS) return null;
  const tooFew = `too few to conclude from: that takes at least ${MIN_TEST_ROWS}`;
  if (test.length > 0)
    return `${counted(test.length, 'test row')} ${test.length === 1 ? 'is' : 'are'} ${tooFew}.`;
  const cause = countLabelled(split) === 0 ? 'No row has a return' : 'The returns fall on too few dates';
  return `${cause}, so there are 0 test rows, ${tooFew}.`;
}

function oneClassOnly(rows: Move[], noun: string): string | null {
  const ups = countUp(rows);
  if (ups > 0 && ups < rows.length) return null;
  const subject = rows.length === 1 ? `the only ${noun} is` : `all ${counted(rows.length, noun)} are`;
  return `${subject} of one class (${ups > 0 ? 'up' : 'down'})`;
}
