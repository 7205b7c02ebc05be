import { once } from 'node:events';

/** Waits for a slow reader, so that a long listing never piles up in memory. */
export async function printLine(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
}

/** For people: standard output holds results alone. */
export function tell(line: string): void {
  process.stderr.write(`${line}\n`);
}
