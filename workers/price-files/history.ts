import type { Problem } from '../../core/disclosure/disclosure.ts';
import { type Bar, basisOf, dailyReturns } from '../../core/market/daily-returns.ts';
import { returnsAcrossFiles } from './across-files.ts';
import { BarList } from './bar-list.ts';
import type { SecurityKey } from './securities.ts';
import { joinParts, type Part, Series } from './series.ts';

/** What all the files hold of one security. */
export class History {
  /** Whether some file gives nothing by which to adjust its closes. */
  unadjusted = false;
  files = 0;
  private readonly key: SecurityKey;
  private readonly parts: Part[] = [];
  private readonly ends: Bar[] = [];
  /** The bars that are alone in their files, in one list: a series for each would take thirty times the memory. */
  private days = new BarList();
  private readonly dayPaths: string[] = [];

  constructor(key: SecurityKey) {
    this.key = key;
  }

  /** One file's bars, in order of date. */
  add(path: string, bars: Bar[]): void {
    const [first, last] = [bars[0] as Bar, bars.at(-1) as Bar];
    const basis = basisOf(bars);
    this.files++;
    this.unadjusted ||= basis === 'close';
    if (first === last) this.days.add(first, this.dayPaths.push(path) - 1);
    else {
      this.parts.push({ path, basis, series: new Series(dailyReturns(bars, basis)) });
      if (basis !== 'total return') this.ends.push(first, last);
    }
  }

  /** Once, after the last file. */
  toSeries(report: (problem: Problem) => void): Series {
    const disagree = (what: string, date: string, [other, origin = '']: (string | undefined)[]): void =>
      report({ origin, problem: `${other} gives ${this.key} ${what} on ${date}, so neither is used` });
    const { bars: days, conflicts } = this.days.sorted();
    this.days = new BarList();
    for (const { date, lines } of conflicts) {
      const paths = lines.map((index) => this.dayPaths[index]);
      disagree('other prices', date, paths);
    }
    const parts = this.parts.splice(0);
    if (days.length > 0 || this.files > 1) {
      const basis = basisOf(days) === 'total return' ? 'total return' : 'close';
      const series = new Series(returnsAcrossFiles(days, this.ends));
      parts.unshift({ path: 'a pair of other files', basis, series });
    }
    return joinParts(parts, (date, paths) => disagree('another return', date, paths));
  }
}
