import { cleanSource } from '../clean.ts';
import type { Source } from '../disclosure.ts';
import { firstTurnAt } from './recognise.ts';
import { readCallXml } from './xml.ts';

/** As the transcript writes them. */
export interface CallHeading {
  ticker: string | null;
  time: string | null;
}

const LONGEST_HEADING = 20_000;
const DATE = '[A-Z][A-Za-z]{2,8}\\.? \\d\\d?,? \\d{4}|\\d\\d-[A-Z][a-z]{2}-\\d{4}';
const ZONE = '[A-Z]{1,3}[TC]|(?:Eastern|Central|Mountain|Pacific)(?: Standard| Daylight)? Time';
/** A time without a zone is left out: it may be the firm's own, and so earlier than it seems. */
const CLOCK = `(?:[\\s,/|-]+(?:at )?(\\d\\d?(?::\\d\\d){0,2} ?[AaPp]\\.?[Mm]\\.? (?:${ZONE}))\\b)?`;
/** The call's time follows its title. Failing that it has a line to itself, as a page's own date may too. */
const TIMES = [
  new RegExp(
    `(?:\\bCall|call or presentation|^DATE|^Date|DATE/TIME)[\\s,:-]+(?:[A-Z][a-z]+day,? )?(${DATE})${CLOCK}`,
    'm',
  ),
  new RegExp(`^(?:\\w+ Transcript )?(${DATE})${CLOCK}$`, 'm'),
];
/** In the title: on the first line, or before the quarter. Cleaning has put a listed ticker in lower case. */
const TICKERS = [
  /^.{0,150}?\((?:NYSE|NASDAQ|Nasdaq|AMEX)[A-Za-z ]{0,9}: ?([A-Za-z.-]{1,7})\)/,
  /\((?:(?:NYSE|NASDAQ|Nasdaq|AMEX)[A-Za-z ]{0,9}: ?)?([A-Za-z.-]{1,7})\)\s(?:Q[1-4]|F[1-4]Q|FY)/,
  /(?:^|Transcript of )([A-Z]{1,5})\.(?:OQ?|N|K) (?:- Q[1-4]|earnings)/m,
];

/** The ticker and time that stand above a call's first words. */
export function callHeading(source: Source): CallHeading {
  const xml = readCallXml(source.body);
  if (xml) return xml;
  const top = cleanSource(source).text.slice(0, LONGEST_HEADING);
  const heading = top.slice(0, firstTurnAt(top));
  const [, ticker] = TICKERS.map((title) => title.exec(heading)).find(Boolean) ?? [];
  const [, date, clock = ''] = TIMES.map((time) => time.exec(heading)).find(Boolean) ?? [];
  return { ticker: ticker?.toUpperCase() ?? null, time: date ? `${date} ${clock}`.trim() : null };
}
