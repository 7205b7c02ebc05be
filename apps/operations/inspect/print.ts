import { setFlagsFromString } from 'node:v8';
import { printLine, tell } from '../../cli/output.ts';
import { withLifetime } from '../../runtime/lifetime.ts';
import type { BudgetFlags } from './budget.ts';
import { type Budget, type InspectFlags, inspect } from './inspect.ts';
import { readableForm } from './readable.ts';

export type PrintFlags = InspectFlags & BudgetFlags & { json?: boolean; full?: boolean };

const LONG_LISTING = 1000;

export async function printInspections(inputs: string[], flags: PrintFlags): Promise<void> {
  if (!flags.asAgents && !flags.mask && flags.maxInputTokens === undefined) return print(inputs, flags);
  const { budgetOf } = await import('./budget.ts');
  await withLifetime(async (lifetime) =>
    print(inputs, flags, await budgetOf(flags, lifetime), lifetime.signal),
  );
}

async function print(
  inputs: string[],
  flags: PrintFlags,
  budget?: Budget,
  signal?: AbortSignal,
): Promise<void> {
  const whole = Boolean(flags.full || flags.id);
  let printed = 0;
  for await (const inspection of inspect(inputs, flags, tell, budget)) {
    signal?.throwIfAborted();
    // Left alone, V8 lets garbage reach four times the live heap, so a long listing would peak above a short one.
    if (++printed === LONG_LISTING) setFlagsFromString('--heap-growing-percent=20');
    await printLine(flags.json ? JSON.stringify(inspection) : readableForm(inspection, whole));
  }
}
