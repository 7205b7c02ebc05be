import { type Logger, pino } from 'pino';
import type { Progress } from './progress.ts';

const REPEAT_AFTER_MS = 60_000;

/** JSON lines on standard error. On a terminal, a short line above the bars, and a repeated one only rarely. */
export function createLogger(level: string, progress: Progress): Logger {
  if (!process.stderr.isTTY) return pino({ level, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
  const shownAt = new Map<string, number>();
  return pino(
    { level },
    {
      write(json: string): void {
        const { msg, cause, time } = JSON.parse(json);
        const line = cause ? `${msg}: ${cause}` : msg;
        if (time - (shownAt.get(line) ?? 0) < REPEAT_AFTER_MS) return;
        shownAt.set(line, time);
        progress.say(line);
      },
    },
  );
}
