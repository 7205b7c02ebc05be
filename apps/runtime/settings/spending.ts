import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { isPaperAgent } from '../../../core/panel/agent-names.ts';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { Amount, argument, Count, Day, Switch, setting } from '../../../core/setting.ts';
import type { TokenPrices } from '../../../core/spending.ts';

export const TokenPrice = z.number('must be a number, 0 or more').nonnegative().optional();
export const CostLimit = z
  .preprocess(
    (given) => (typeof given === 'string' && given !== 'none' ? Number(given) : given),
    z.union([Amount, z.literal('none')], 'must be a number above 0, or none'),
  )
  .optional();

const DAILY_HELP =
  'the most that all hosts may spend in a day, kept in the record until it is changed; or none';

const SharedSpendingSettings = z.object({
  inputPrice: setting('dollars', 'dollars for a million prompt tokens', TokenPrice),
  outputPrice: setting('dollars', 'dollars for a million reply tokens', TokenPrice),
  maxDailyCost: setting('dollars', DAILY_HELP, CostLimit),
});

function pricesOfAgent(agent: string): z.ZodRawShape {
  const price = (name: string): z.ZodType =>
    setting('dollars', `as --${name}-price, for the ${agent} agent's own model`, TokenPrice, {
      hidden: true,
    });
  return { [`${agent}InputPrice`]: price('input'), [`${agent}OutputPrice`]: price('output') };
}

/** For every command that calls a model and has the record. */
export const SpendingSettings = z.object(
  Object.assign({}, SharedSpendingSettings.shape, ...PAPER_AGENTS.map(pricesOfAgent)),
);
export type SpendingSettings = z.infer<typeof SharedSpendingSettings>;

export const LedgerSettings = z.object({
  from: argument('date', 'the first day', Day.optional()),
  to: argument('date', 'the last day', Day.optional()),
  // Without a variable, so that merely looking at the ledger changes nothing.
  maxDailyCost: argument('dollars', DAILY_HELP, CostLimit),
});

export const RunLimitSettings = z.object({
  maxCost: argument('dollars', 'pause the run before it has cost more than this in all; or none', CostLimit),
});

export const BatchSettings = z.object({
  batch: argument('', "ask through the server's batch API: half the price, and up to a day's wait", Switch),
  batchTokens: setting(
    'n',
    'the most prompt tokens that the provider queues for a model (default: found from its refusals)',
    Count.optional(),
  ),
});

export type PaymentSettings = SpendingSettings &
  z.infer<typeof RunLimitSettings> &
  z.infer<typeof BatchSettings>;

/** An agent's own prices beat the shared ones. Either may be missing. */
export function givenTokenPrices(settings: SpendingSettings, agent: string): Partial<TokenPrices> {
  const own = (key: string): number | undefined =>
    isPaperAgent(agent) ? settings[`${agent}${key}` as 'inputPrice'] : undefined;
  return {
    inputPrice: own('InputPrice') ?? settings.inputPrice,
    outputPrice: own('OutputPrice') ?? settings.outputPrice,
  };
}

/** The ledger takes only a pair. A limit without one is refused. */
export function tokenPricesOf(settings: PaymentSettings, agent: string): TokenPrices | undefined {
  const { inputPrice, outputPrice } = givenTokenPrices(settings, agent);
  if (inputPrice !== undefined && outputPrice !== undefined) return { inputPrice, outputPrice };
  const limits = { '--max-cost': settings.maxCost, '--max-daily-cost': settings.maxDailyCost };
  const [flag] = Object.entries(limits).find(([, limit]) => typeof limit === 'number') ?? [];
  if (!flag) return undefined;
  throw new InputError(
    `${flag} cannot be kept without the model's prices; give --input-price and --output-price, in dollars for a million tokens.`,
  );
}

export function checkTokenPrices(agents: readonly string[], settings: PaymentSettings): void {
  for (const agent of agents) tokenPricesOf(settings, agent);
}
