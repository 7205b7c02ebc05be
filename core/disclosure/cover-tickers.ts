import { coverLength, MAX_COVER_LINES } from './cover.ts';
import { documentLines } from './document.ts';
import { CELL_SEPARATOR } from './line.ts';

interface Security {
  title: string;
  symbol: string;
}

/** The cover page is nearly always within this much markup, unless hidden XBRL comes ahead of it. */
const USUAL_COVER_LENGTH = 1_000_000;
const MAX_FACT_LENGTH = 2_000;
const FACT = /<ix:nonNumeric\s[^<>]{0,500}?name=["']dei:(Security12bTitle|TradingSymbol)["'][^<>]{0,500}>/gi;
const SYMBOL = /^[A-Z][A-Z0-9]{0,5}(?:[.\-/ ][A-Z])?$/;
const NO_SYMBOL = /^(?:NONE|N\/?A|NYSE|NASDAQ)$/;
const COMMON =
  /\b(?:common|ordinary|capital stock|american deposit[ao]ry|ADSs?\b|ADRs?\b|beneficial interest|voting shares)/i;
const NOT_COMMON = /\b(?:prefer|notes?\b|bonds?\b|debentures?\b|warrants?\b|units?\b|rights?\b)/i;

/** The symbols of the common stock that a form's cover page lists, from its inline XBRL or else its table. */
export function coverTickersOf(document: string): string[] {
  const tagged = taggedSecurities(document);
  const symbols = (tagged.length > 0 ? tagged : listedSecurities(document))
    .filter(({ title }) => isCommonStock(title))
    .flatMap(({ symbol }) => symbol.replace(/["“”*]/g, '').split(/[,;] ?/))
    .map((symbol) => symbol.trim().toUpperCase())
    .filter((symbol) => SYMBOL.test(symbol) && !NO_SYMBOL.test(symbol));
  return [...new Set(symbols)];
}

/** A title names its own kind first: "Warrants to buy common stock", "Common stock, with purchase rights". */
function isCommonStock(title: string): boolean {
  const common = title.search(COMMON);
  const other = title.search(NOT_COMMON);
  if (common < 0 || /^\W{0,3}(?:class \w )?common units/i.test(title)) return false;
  if (/deposit[ao]ry/i.test(title) && /\bpreferred (?:stock|shares?)\b(?! purchase)|preference/i.test(title))
    return false;
  return other < 0 || common < other;
}

function taggedSecurities(html: string): Security[] {
  const byContext = new Map<string, Security>();
  for (const { 0: tag, 1: name = '', index } of html.matchAll(FACT)) {
    const context = /contextRef=["']([^"']*)/i.exec(tag)?.[1] ?? '';
    const [markup] = html.slice(index + tag.length, index + MAX_FACT_LENGTH).split(/<\/ix:nonNumeric/i, 1);
    const value = documentLines(`<p>${markup}`)
      .map(({ text }) => text)
      .join(' ');
    const security = byContext.get(context) ?? { title: '', symbol: '' };
    security[/symbol/i.test(name) ? 'symbol' : 'title'] ||= value;
    byContext.set(context, security);
  }
  return [...byContext.values()].filter(({ title, symbol }) => title && symbol);
}

function listedSecurities(document: string): Security[] {
  if (!/symbol/i.test(document)) return [];
  const opening = documentLines(document.slice(0, USUAL_COVER_LENGTH));
  const isCutShort = document.length > USUAL_COVER_LENGTH && opening.length < MAX_COVER_LINES;
  const lines = isCutShort ? documentLines(document) : opening;
  return lines.slice(0, coverLength(lines)).map(({ text }) => {
    const [title = '', symbol = ''] = text.split(CELL_SEPARATOR);
    return { title, symbol: symbol === symbol.toUpperCase() ? symbol : '' };
  });
}
