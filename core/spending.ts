import { sumOf } from './vectors.ts';

/** What providers ask for a batch, as a share of their usual prices. */
export const BATCH_SHARE = 0.5;

/**
 * A batch usually costs less than it reserves, so what is left of a limit would go in ever smaller batches, each of
 * which may take a day. One that a run's limit cuts to less than this share of that limit is not sent.
 */
const LEAST_CUT_BATCH = 0.05;

/** Dollars for a million tokens. */
export interface TokenPrices {
  inputPrice: number;
  outputPrice: number;
}

export interface Tokens {
  promptTokens: number;
  replyTokens: number;
}

/** What some calls are billed for. A call is estimated where its server gave no count. */
export interface Billed extends Tokens {
  calls: number;
  estimatedCalls: number;
}

export const NOT_BILLED: Billed = { calls: 0, estimatedCalls: 0, promptTokens: 0, replyTokens: 0 };

export function totalBilled(parts: Billed[]): Billed {
  const total = (field: keyof Billed): number => sumOf(parts.map((part) => part[field]));
  return {
    calls: total('calls'),
    estimatedCalls: total('estimatedCalls'),
    promptTokens: total('promptTokens'),
    replyTokens: total('replyTokens'),
  };
}

/** A call of unknown outcome counts as the most that it could have been. */
export function atMost({ promptTokens, replyTokens }: Tokens): Billed {
  return { calls: 1, estimatedCalls: 1, promptTokens, replyTokens };
}

export function costOf(tokens: Tokens, prices: TokenPrices, batched = false): number {
  const full = (tokens.promptTokens * prices.inputPrice + tokens.replyTokens * prices.outputPrice) / 1e6;
  return batched ? full * BATCH_SHARE : full;
}

/** A limit, and the dollars that count against it. `spent` includes the other two, which may yet come out lower. */
export interface Balance {
  of: 'run' | 'probes' | 'day';
  limit: number;
  spent: number;
  inFlight: number;
  inBatches: number;
}

/** Why a call may not be made now, and what might still make room for it. */
export type Shortfall =
  { of: Balance['of']; limit: number; awaits: 'calls' | 'batches' | null } | { of: 'prices'; awaits: null };

/** How many of these costs, from the first, fit every limit, and why the next does not. */
export function affordable(
  costs: number[],
  balances: Balance[],
  batched = false,
): { count: number; shortfall: Shortfall | null } {
  let taken = 0;
  for (const [count, cost] of costs.entries()) {
    const shortfalls = balances.flatMap(({ of, limit, spent, inFlight, inBatches }): Shortfall[] => {
      const over = spent + taken + cost - limit;
      if (over <= 0) return [];
      if (over <= inFlight + taken) return [{ of, limit, awaits: 'calls' }];
      return [{ of, limit, awaits: over <= inFlight + taken + inBatches ? 'batches' : null }];
    });
    const shortfall = shortfalls.find(({ awaits }) => awaits === null) ?? shortfalls[0];
    if (batched && shortfall?.of === 'run' && taken < shortfall.limit * LEAST_CUT_BATCH)
      return { count: 0, shortfall: { ...shortfall, awaits: null } };
    if (shortfall) return { count, shortfall };
    taken += cost;
  }
  return { count: costs.length, shortfall: null };
}

/** With three figures where cents would hide a small amount. */
export function exactDollars(value: number): string {
  const digits = value > 0 && value < 0.1 ? { maximumSignificantDigits: 3 } : {};
  return value.toLocaleString('en-US', { style: 'currency', currency: 'USD', ...digits });
}

const DAILY_LIMIT = 'the daily limit';

/** Follows "The spending was stopped, because". */
export function atRunLimit(name: string, limit: number, next: 'call' | 'batch'): string {
  return `its next ${next} could pass its limit of ${exactDollars(limit)}; go on with \`tribunal resume ${name} --max-cost DOLLARS\`, or give its own command a higher --max-cost.`;
}

export function isAtRunLimit(halted: string | null): boolean {
  return /^its next (call|batch) could pass its limit/.test(halted ?? '');
}

/** Follows "waits on". */
export function atDailyLimit(shortfall: Shortfall, model: string): string {
  return shortfall.of === 'prices'
    ? `${DAILY_LIMIT}, which cannot be kept without the prices of ${model}; give --input-price and --output-price, or lift it with \`tribunal spending --max-daily-cost none\`.`
    : `${DAILY_LIMIT} of ${exactDollars(shortfall.limit)}, which the next call could pass; work goes on at midnight in New York, or after \`tribunal spending --max-daily-cost DOLLARS\`.`;
}

export function isAtDailyLimit(outage: string | null): boolean {
  return outage?.startsWith(DAILY_LIMIT) ?? false;
}
