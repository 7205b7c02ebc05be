import { FLAGS } from '../../../core/disclosure/disclosure.ts';
import { hashOf } from '../../../core/hash.ts';
import { TARGETS, UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import type { Inspection } from './inspect.ts';

const REMEMBERED_IDS = 400_000;
const SLOTS = 2 ** 19;
const NAMED_TICKERS = 5;

/** The closing count of `inspect`. Its memory does not grow with the input. */
export class Tally {
  read = 0;
  unreadable = 0;
  private readonly counts = new Map<string, number>();
  private readonly unpriced = new Set<string>();
  /** An open-addressed table: each slot has the hash of an id, and then the hash of its disclosure. */
  private readonly seen = new Uint32Array(2 * SLOTS);

  /** Gives what there is to say about this disclosure at once, if anything. */
  add(inspection: Inspection): string | null {
    const { id, ticker, permno, flags, text } = inspection;
    this.read++;
    for (const flag of flags) this.count(FLAGS[flag]);
    if (ticker === null && permno === null) this.count('have no ticker');
    this.countUnknownReturns(inspection);
    if (text === '') this.count('have no words once cleaned');
    const earlier = this.compareWithEarlier(inspection);
    if (earlier === 'same') this.count('repeat an earlier row');
    if (earlier !== 'other') return text === '' ? 'it has no words once cleaned' : null;
    this.count('have the id of an earlier row, with another text, time or ticker');
    return `the id ${id} was used before, with another text, time or ticker`;
  }

  lines(): string[] {
    const unread =
      this.unreadable > 0 ? `; ${count(this.unreadable)} more could not be read (see above)` : '';
    const unpriced = [...this.unpriced].slice(0, NAMED_TICKERS).join(', ');
    return [
      `Read ${counted(this.read, 'disclosure')}${unread}.`,
      ...[...this.counts].map(([what, rows]) => `  Rows that ${what}: ${count(rows)}`),
      unpriced &&
        `The prices hold no ${unpriced}${this.unpriced.size > NAMED_TICKERS ? ', among others' : ''}.`,
      this.read > REMEMBERED_IDS && `Repeats were sought only of the first ${count(REMEMBERED_IDS)} rows.`,
    ].filter((line): line is string => !!line);
  }

  private countUnknownReturns({ ticker, permno, returns }: Inspection): void {
    for (const reason of new Set(TARGETS.map((target) => returns?.[target].reason))) {
      if (!reason || reason === 'no_ticker') continue;
      const targets = TARGETS.filter((target) => returns?.[target].reason === reason);
      const kind = targets.length === TARGETS.length ? '' : `${targets.join(' or ')} `;
      this.count(`have no ${kind}return (${UNLABELLED_REASONS[reason]})`);
      if (reason === 'no_prices' && this.unpriced.size <= NAMED_TICKERS) {
        this.unpriced.add(ticker ?? `PERMNO ${permno}`);
      }
    }
  }

  private compareWithEarlier({ id, ticker, released_at, text }: Inspection): 'none' | 'same' | 'other' {
    const idHash = hashOf(id);
    const [key, content] = [wordOf(idHash, 0), wordOf(hashOf(`${ticker} ${released_at} ${text}`), 0)];
    let slot = wordOf(idHash, 1) % SLOTS;
    while (this.seen[2 * slot] && this.seen[2 * slot] !== key) slot = (slot + 1) % SLOTS;
    if (this.seen[2 * slot]) return this.seen[2 * slot + 1] === content ? 'same' : 'other';
    if (this.read <= REMEMBERED_IDS) this.seen.set([key, content], 2 * slot);
    return 'none';
  }

  private count(what: string): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
  }
}

/** Never 0, which marks an empty slot. */
function wordOf(hash: string, index: number): number {
  return Number.parseInt(hash.slice(8 * index, 8 * index + 8), 16) || 1;
}
