import type { Command, Option } from 'commander';
import { wordsOf } from '../../core/setting.ts';

export const HELP_ALL = '--help-all';

/**
 * The flags that most people need, in the order of --help. One setting may be vital to one command and rare in the
 * next, so the choice is by command. A command that is not here has few flags, and shows them all.
 */
export const COMMON_FLAGS: Record<string, string> = {
  run: 'prices out llm-url llm-model add-agent target windows name dry-run max-cost tables json',
  example: 'out llm-url llm-model no-finbert tables json',
  backfill: 'tickers universe from to items edgar-contact prices llm-url name dry-run max-cost wait',
  inspect: 'prices id full as-agents ticker released-at column date-order json',
  try: 'llm-url llm-model sample labelled column json',
  tone: 'sentences dictionary finbert-model classifier explain labelled device json',
  evaluate: 'out where by controls feature model-released tables json',
  cancel: 'llm-url data-dir database-url',
  report: 'out prices target windows from to where by controls live tables json',
  export: 'format out prices target windows from to where controls live',
  regress: 'run judgments controls where by prices windows latex json',
  robustness: 'llm-url llm-model sample rewrite-url rewrite-model max-cost dictionary out json',
  refit: 'prices benchmark controls out tables',
  train: 'target promote all-rows from to prices feature tables json',
  serve: 'host port token llm-url llm-model edgar-contact tickers universe max-daily-cost data-dir',
  worker: 'database-url redis-url llm-url llm-model llm-concurrency device edgar-contact',
  scheduler: 'tickers universe items watch-folder edgar-contact llm-url poll signals webhook-url once',
  doctor: 'llm-url llm-model device edgar-contact price-provider database-url redis-url json',
};

/** --help shows the common flags, with no headings or variables, and --help-all the rest too. */
export function withShortHelp(command: Command): Command {
  const names = COMMON_FLAGS[command.name()];
  if (names === undefined) return command;
  const common = wordsOf(names).flatMap((name) => command.options.filter((each) => each.name() === name));
  const all = command.createOption(HELP_ALL, 'show every flag, with its default and its variable');
  return command
    .addOption(all)
    .on(`option:${all.name()}`, () => command.configureHelp({}).help())
    .configureHelp({
      groupItems: (_, shown) => new Map(shown.length > 0 ? [['Common options:', shown]] : []),
      visibleOptions: () => [...common, all],
      optionDescription: meaningOf,
    });
}

export type Meaning = Pick<Option, 'description' | 'argChoices' | 'defaultValue'>;

/** What a flag does, with its choices and its default. */
export function meaningOf({ description, argChoices, defaultValue }: Meaning): string {
  const choices = argChoices ? `; one of ${argChoices.join(', ')}` : '';
  return `${description}${choices}${defaultValue === undefined ? '' : ` (default: ${defaultValue})`}`;
}
