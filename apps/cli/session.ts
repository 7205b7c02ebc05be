import type { Database } from '../../db/database.ts';
import type { Session } from '../runtime/connections.ts';
import { Interrupted, type Lifetime, withLifetime } from '../runtime/lifetime.ts';
import type { StoreSettings } from '../runtime/settings/services.ts';
import type { TerminalProgress } from './progress.ts';

const EXIT_CODES = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 } as const;
// `npm start` passes on the Ctrl-C that the terminal has already sent to both.
const SAME_KEYSTROKE_MS = 500;
// Tasks that are handed back can be taken at once, while those of a process that just ends must lapse first.
const HANDING_BACK_MS = 1500;

export function exitCodeOf({ cause }: Interrupted): number {
  return EXIT_CODES[cause as keyof typeof EXIT_CODES];
}

/** The first Ctrl-C or SIGTERM asks `work` to stop. A second one drops what is in flight, and loses nothing stored. */
export async function withInterrupts<T>(work: (lifetime: Lifetime) => Promise<T>): Promise<T> {
  const [stopping, dropping] = [new AbortController(), new AbortController()];
  let askedAt = 0;
  const onInterrupt = (name: keyof typeof EXIT_CODES): void => {
    if (!stopping.signal.aborted) askedAt = Date.now();
    else if (Date.now() - askedAt > SAME_KEYSTROKE_MS) {
      dropping.abort();
      setTimeout(() => process.exit(EXIT_CODES[name]), HANDING_BACK_MS).unref();
    }
    const message = 'Stopped. Everything finished so far is stored: run the same command to go on.';
    stopping.abort(new Interrupted(message, { cause: name }));
  };
  for (const name of Object.keys(EXIT_CODES)) process.on(name, onInterrupt);
  try {
    return await withLifetime(work, { signal: stopping.signal, dropping: dropping.signal });
  } finally {
    for (const name of Object.keys(EXIT_CODES)) process.off(name, onInterrupt);
  }
}

export async function withProgress<T>(work: (progress: TerminalProgress) => Promise<T>): Promise<T> {
  const progress = new (await import('./progress.ts')).TerminalProgress();
  return work(progress).finally(() => progress.stop());
}

/** The record, until the work ends or is interrupted. */
export async function inRecord<T>(
  settings: StoreSettings,
  work: (db: Database, lifetime: Lifetime) => Promise<T>,
): Promise<T> {
  const { withRecord } = await import('../runtime/record.ts');
  return withInterrupts((stop) => withRecord(settings, work, stop));
}

/** The same with the queues, and with progress and logs on standard error. */
export async function inSession<T>(
  settings: StoreSettings,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { withPipeline } = await import('../runtime/connections.ts');
  return withProgress((progress) =>
    withInterrupts((stop) =>
      withPipeline(settings, work, { stop, progress, logTo: progress.logDestination() }),
    ),
  );
}
