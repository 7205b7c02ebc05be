import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import type { ModelSpec, Setup } from '../../../core/setup.ts';
import { atDailyLimit, exactDollars, type TokenPrices } from '../../../core/spending.ts';
import type { Database, Queries } from '../../../db/database.ts';
import { listLiveWorkers, offersOf } from '../../../db/queue/workers.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { LedgerLine, listSpending, Spent, totalSpent } from '../../../db/spending/ledger.ts';
import {
  loadDailyLimit,
  loadRunLimit,
  loadTokenPrices,
  storeDailyLimit,
  storePayment,
  storeTokenPrices,
} from '../../../db/spending/limits.ts';
import type { ProbeAccount } from '../../../workers/clients/llm/meter.ts';
import { type PaymentSettings, tokenPricesOf } from '../../runtime/settings/spending.ts';

/** Users read these as JSON. */
export const LimitedSpending = Spent.extend({ limit: z.number().nullable().describe('In dollars.') });
export type LimitedSpending = z.infer<typeof LimitedSpending>;

export const Ledger = z.object({ today: LimitedSpending, lines: z.array(LedgerLine) });
export type Ledger = z.infer<typeof Ledger>;

export async function spendingOf(db: Queries, run: Run): Promise<LimitedSpending> {
  return { ...(await totalSpent(db, run.id)), limit: await loadRunLimit(db, run.id) };
}

export async function spendingToday(db: Queries): Promise<LimitedSpending> {
  return { ...(await totalSpent(db, 'today')), limit: await loadDailyLimit(db) };
}

export async function ledgerOf(
  db: Queries,
  { run: name, ...period }: Partial<Record<'run' | 'from' | 'to', string | undefined>>,
): Promise<Ledger> {
  const run = name === undefined ? undefined : (await findRun(db, name)).id;
  return { today: await spendingToday(db), lines: await listSpending(db, { ...period, run }) };
}

/** For the terminal and the pages alike. Null where there is nothing to say. */
export function describeSpending(spending: LimitedSpending): string | null {
  const { calls, estimated_calls, unpriced_calls, dollars, reserved_dollars, limit } = spending;
  if (calls === 0 && reserved_dollars === 0 && limit === null) return null;
  const tokens = `${count(spending.prompt_tokens)} prompt and ${count(spending.reply_tokens)} reply tokens`;
  const cost = unpriced_calls > 0 && dollars === null ? '' : `, costing ${exactDollars(dollars ?? 0)}`;
  return [
    `${counted(calls, 'call')}, with ${tokens}${cost}.`,
    limit !== null && `The limit is ${exactDollars(limit)}.`,
    reserved_dollars > 0 && `Work under way may add ${exactDollars(reserved_dollars)}.`,
    estimated_calls > 0 && `The tokens of ${counted(estimated_calls, 'call')} are estimated.`,
    unpriced_calls > 0 && `There are no prices for ${counted(unpriced_calls, 'call')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** The probes of a command may use what is left of the limit, after what its run has spent before. */
export async function probeAccountOf(
  db: Queries,
  { maxCost }: PaymentSettings,
  earlier: Run | undefined,
): Promise<ProbeAccount> {
  const before = earlier && (await spendingOf(db, earlier));
  const limit = maxCost ?? before?.limit ?? 'none';
  const spent = (before?.dollars ?? 0) + (before?.reserved_dollars ?? 0);
  return { meter: randomUUID(), limit: limit === 'none' ? undefined : Math.max(limit - spent, 0) };
}

/** Stores the prices that a request gives, and refuses a set-up that the daily limit cannot cover. */
export async function priceSetup(db: Queries, setup: Setup, settings: PaymentSettings): Promise<void> {
  const given = new Map<string, TokenPrices>();
  for (const [agent, { model }] of Object.entries(setup.agents)) {
    const prices = tokenPricesOf(settings, agent);
    if (!prices || model.server === 'embedded') continue;
    if (!isDeepStrictEqual(given.get(model.name) ?? prices, prices))
      throw new InputError(
        `two agents ask ${model.name} at different prices, and the ledger keeps one pair for each model's name; give them the same.`,
      );
    given.set(model.name, prices);
  }
  for (const [name, prices] of given) await storeTokenPrices(db, name, prices);
  const unpriced = (await loadDailyLimit(db)) !== null && (await findUnpriced(db, modelsOf(setup)));
  if (unpriced)
    throw new InputError(`the record has ${atDailyLimit({ of: 'prices', awaits: null }, unpriced)}`);
}

export async function limitRun(db: Database, run: Run, maxCost: number | 'none'): Promise<void> {
  if (maxCost !== 'none') {
    const unpriced = await findUnpriced(db, modelsOf(await new Specs().setup(db, run.setup)));
    if (unpriced)
      throw new InputError(
        `a limit cannot be kept without the prices of ${unpriced}; give --input-price and --output-price to the run's own command, or to a worker.`,
      );
  }
  await storePayment(db, run.id, { maxCost });
}

export async function limitDay(db: Queries, dollars: number | 'none'): Promise<void> {
  if (dollars !== 'none') {
    const served = offersOf(await listLiveWorkers(db), 'agent').map(({ spec }) => spec);
    const unpriced = (await loadTokenPrices(db)).size === 0 ? 'any model' : await findUnpriced(db, served);
    if (unpriced)
      throw new InputError(
        `a daily limit cannot be kept without the prices of ${unpriced}; give --input-price and --output-price to a worker or a run first.`,
      );
  }
  await storeDailyLimit(db, dollars);
}

function modelsOf({ agents }: Setup): ModelSpec[] {
  return Object.values(agents).map(({ model }) => model);
}

async function findUnpriced(db: Queries, models: ModelSpec[]): Promise<string | undefined> {
  const prices = await loadTokenPrices(db);
  return models.find(({ name, server }) => server !== 'embedded' && !prices.has(name))?.name;
}
