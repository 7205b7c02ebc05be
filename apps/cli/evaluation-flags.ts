import { InvalidArgumentError, type Option } from 'commander';
import {
  DEFAULT_SETTINGS,
  MAX_COST_BPS,
  READERS,
  type ReleaseDates,
} from '../../core/evaluation/settings.ts';
import { AGENTS } from '../../core/judgment/judgment.ts';
import { isoDate, listOf } from './flag-values.ts';
import { grouped, setting } from './setting.ts';

export interface EvaluationFlags {
  dictionary?: string;
  costBps?: number;
  modelReleased?: ReleaseDates;
}

/** Those that a file of judgments, which has no texts, can take. */
export function settingOptions(): Option[] {
  return grouped('Evaluation:', [
    setting(
      '--cost-bps <number>',
      `what the portfolio pays for each purchase and each sale, in basis points (default: ${DEFAULT_SETTINGS.cost_bps})`,
    ).argParser(basisPoints),
    setting(
      '--model-released <dates>',
      "when the agents' model came out, as 2024-09-19; or each one's, as risk=2024-09-25,finbert=2020-06-15",
    ).argParser(releaseDates),
  ]);
}

export function evaluationOptions(): Option[] {
  const dictionary = setting('--dictionary <file>', 'a Loughran-McDonald word list, for that baseline');
  return [...grouped('Evaluation:', [dictionary]), ...settingOptions()];
}

function basisPoints(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text) || Number(text) > MAX_COST_BPS)
    throw new InvalidArgumentError(`It must be a number from 0 to ${MAX_COST_BPS}; 10 means 0.1%.`);
  return Number(text);
}

/** A date with a name beats one without, in whichever order they come. */
function releaseDates(text: string, earlier: ReleaseDates = {}): ReleaseDates {
  const dates = { ...earlier };
  for (const [first = '', date] of listOf((item) => item.split('='))(text)) {
    if (date === undefined) {
      for (const agent of AGENTS) dates[agent] ??= isoDate(first);
      continue;
    }
    const reader = READERS.find((name) => name === first.toLowerCase());
    if (!reader) throw new InvalidArgumentError(`The name before = must be one of ${READERS.join(', ')}.`);
    dates[reader] = isoDate(date);
  }
  return dates;
}
