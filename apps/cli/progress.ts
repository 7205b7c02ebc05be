import { MultiBar, Presets, type SingleBar } from 'cli-progress';
import { LRUCache } from 'lru-cache';
import type { DestinationStream } from 'pino';
import prettyBytes from 'pretty-bytes';
import { count, counted, duration, rate } from '../../core/report/numbers.ts';
import { printable } from '../../core/report/printable.ts';
import type { Progress, Step } from '../runtime/progress.ts';

const PLAIN_LINE_EVERY_MS = 10_000;
const REPEAT_LOG_AFTER_MS = 60_000;

interface Track {
  startedAt: number;
  startedFrom: number;
  printedAt: number;
  done: number;
  bar: SingleBar | undefined;
}

/** Bars with rate and time left on a terminal, and an occasional plain line anywhere else. */
export class TerminalProgress implements Progress {
  private readonly tracks = new Map<string, Track>();
  private bars: MultiBar | undefined;

  update(step: Step): void {
    const now = Date.now();
    const known = this.tracks.get(step.label);
    const track = known ?? this.track(step, now);
    const finishing = step.done >= step.total && step.done !== track.done;
    track.done = step.done;
    const status = describe(step, (step.done - track.startedFrom) / ((now - track.startedAt) / 1000));
    if (track.bar) {
      track.bar.setTotal(step.total);
      track.bar.update(step.done, { label: step.label.padEnd(12), status });
    } else if (
      !known ||
      finishing ||
      (step.done < step.total && now - track.printedAt >= PLAIN_LINE_EVERY_MS)
    ) {
      track.printedAt = now;
      this.say(`${step.label}: ${status}`);
    }
  }

  /** A line above the bars. */
  say(line: string): void {
    const text = `${printable(line)}\n`;
    if (!this.bars) return void process.stderr.write(text);
    this.bars.log(text);
    this.bars.update();
  }

  stop(): void {
    this.bars?.stop();
    this.bars = undefined;
    this.tracks.clear();
  }

  /** On a terminal, a log entry is a short line above the bars, and a repeated one is shown only rarely. */
  logDestination(): DestinationStream {
    if (!process.stderr.isTTY) return process.stderr;
    const shown = new LRUCache<string, true>({ max: 1000, ttl: REPEAT_LOG_AFTER_MS });
    return {
      write: (json) => {
        const { msg, cause } = JSON.parse(json);
        const line = cause ? `${msg}: ${cause}` : msg;
        if (shown.has(line)) return;
        shown.set(line, true);
        this.say(line);
      },
    };
  }

  private track(step: Step, now: number): Track {
    if (process.stderr.isTTY) {
      this.bars ??= new MultiBar(
        { format: '{label} {bar} {status}', barsize: 20, linewrap: true },
        Presets.shades_classic,
      );
    }
    const bar = this.bars?.create(step.total, step.done, { label: step.label, status: '' });
    const track = { startedAt: now, startedFrom: step.done, printedAt: now, done: step.done, bar };
    this.tracks.set(step.label, track);
    return track;
  }
}

function describe({ done, total, unit, rows }: Step, perSecond: number): string {
  const amount = unit === 'bytes' ? prettyBytes : count;
  const read = rows ? counted(rows, 'row') : null;
  // Bytes are counted as each file ends, so within one large table only the rows move.
  if (read && done === 0) return `${read} so far, from ${amount(total)}`;
  const share = `${read ? `${read}, ` : ''}${amount(done)} of ${amount(total)}`;
  if (done >= total || !(perSecond > 0 && Number.isFinite(perSecond))) return share;
  const speed = unit === 'bytes' ? `${prettyBytes(perSecond)}/s` : rate(perSecond);
  return `${share}, ${speed}, ${duration(Math.ceil((total - done) / perSecond))} left`;
}
