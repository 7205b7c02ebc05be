export class ReaderLeft extends Error {}

/** Waits for a slow reader, so that a long listing never piles up in memory. */
export function printLine(line: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(`${line}\n`, (error?: NodeJS.ErrnoException | null) => {
      if (error) reject(error.code === 'EPIPE' ? new ReaderLeft() : error);
      else resolve();
    });
  });
}

/** For people: standard output holds results alone. */
export function tell(line: string): void {
  process.stderr.write(`${line}\n`);
}
