#!/usr/bin/env node
import { explain } from '../../core/errors.ts';
import { printable } from '../../core/report/printable.ts';
import { Interrupted } from '../runtime/lifetime.ts';
import { ReaderLeft, tell } from './output.ts';
import { createProgram } from './program.ts';
import { exitCodeOf } from './session.ts';

// A failed write reaches the command that made it, which then closes what it has open.
process.stdout.on('error', () => {});

/** Carries out the command of `process.argv`. Tests call it again, to spare each command the loading. */
export async function main(): Promise<void> {
  try {
    await createProgram().parseAsync();
  } catch (error) {
    // A reader such as `head` leaves once it has seen enough.
    if (error instanceof ReaderLeft) process.exit(0);
    if (error instanceof Interrupted) tell(error.message);
    else tell(`error: ${printable(explain(error))}`);
    process.exitCode = error instanceof Interrupted ? exitCodeOf(error) : 1;
  }
}

await main();
