import { FLAGS } from '../../core/disclosure/disclosure.ts';
import { hashOf } from '../../core/hash.ts';
import { TARGETS, UNLABELLED_REASONS } from '../../core/market/target.ts';
import type { Inspection } from './inspect.ts';

/** The closing count of `inspect`. */
export class Tally {
  read = 0;
  unreadable = 0;
  private readonly counts = new Map<string, number>();
  /** From each id's hash to its text's. Numbers, so that a long listing keeps no string alive. */
  private readonly seen = new Map<number, number>();

  /** Gives what there is to say about this disclosure at once, if anything. */
  add({ id, ticker, permno, flags, returns, text }: Inspection): string | null {
    this.read++;
    for (const flag of flags) this.count(FLAGS[flag]);
    if (ticker === null && permno === null) this.count('have no ticker');
    for (const target of TARGETS) {
      const reason = returns?.[target].reason;
      if (reason && reason !== 'no_ticker')
        this.count(`have no ${target} return: ${UNLABELLED_REASONS[reason]}`);
    }
    const [key, content] = [shortHash(id), shortHash(text)];
    const earlier = this.seen.get(key);
    if (earlier === undefined) this.seen.set(key, content);
    else this.count(`repeat an earlier id, with ${earlier === content ? 'the same' : 'another'} text`);
    if (text === '') this.count('have no words once cleaned');
    if (earlier !== undefined && earlier !== content) return `the id ${id} was used before, for another text`;
    return text === '' ? 'it has no words once cleaned' : null;
  }

  lines(): string[] {
    const unread =
      this.unreadable > 0 ? `; ${grouped(this.unreadable)} more could not be read (see above)` : '';
    return [
      `Read ${grouped(this.read)} ${this.read === 1 ? 'disclosure' : 'disclosures'}${unread}.`,
      ...[...this.counts].map(([what, count]) => `  ${grouped(count)} ${what}`),
    ];
  }

  private count(what: string): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
  }
}

function shortHash(text: string): number {
  return Number.parseInt(hashOf(text).slice(0, 13), 16);
}

function grouped(count: number): string {
  return count.toLocaleString('en-US');
}
