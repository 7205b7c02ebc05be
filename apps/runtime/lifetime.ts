import { once, setMaxListeners } from 'node:events';
import { type Defer, withClosers } from './closers.ts';

const SIGNALS = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 } as const;
// `npm start` passes on the Ctrl-C that the terminal has already sent to both.
const SAME_KEYSTROKE_MS = 500;
// Tasks that are handed back can be taken at once, while those of a process that just ends must lapse first.
const HANDING_BACK_MS = 1500;

/** The command was asked to stop, and did so cleanly. */
export class Interrupted extends Error {
  override name = 'Interrupted';
  readonly exitCode: number;

  constructor(exitCode: number) {
    super('Stopped. Everything finished so far is stored: run the same command to go on.');
    this.exitCode = exitCode;
  }
}

export interface Lifetime {
  /** Fires on Ctrl-C or SIGTERM. */
  signal: AbortSignal;
  /** Fires on a second one, shortly before the process ends. */
  dropping: AbortSignal;
  /** Resolves at the first, for a process that runs until it is stopped. */
  stopped: Promise<unknown>;
  defer: Defer;
}

/** The first signal asks `work` to stop. A second one drops what is in flight, and loses nothing stored. */
export async function withLifetime<T>(work: (lifetime: Lifetime) => Promise<T>): Promise<T> {
  const [stopping, dropping] = [new AbortController(), new AbortController()];
  setMaxListeners(0, stopping.signal, dropping.signal);
  let askedAt = 0;
  const onSignal = (name: keyof typeof SIGNALS): void => {
    if (!stopping.signal.aborted) askedAt = Date.now();
    else if (Date.now() - askedAt > SAME_KEYSTROKE_MS) {
      dropping.abort();
      setTimeout(() => process.exit(SIGNALS[name]), HANDING_BACK_MS).unref();
    }
    stopping.abort(new Interrupted(SIGNALS[name]));
  };
  for (const name of Object.keys(SIGNALS)) process.on(name, onSignal);

  const { signal } = stopping;
  try {
    return await withClosers(signal, (defer) =>
      work({ signal, dropping: dropping.signal, stopped: once(signal, 'abort'), defer }),
    );
  } finally {
    for (const name of Object.keys(SIGNALS)) process.off(name, onSignal);
  }
}
