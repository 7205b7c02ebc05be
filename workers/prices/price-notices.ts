import type { PriceFile } from './read-price-file.ts';
import type { SecurityKey } from './securities.ts';
import type { Series } from './series.ts';

/** What a reader of the results should know about the prices, each kind in one sentence. */
export function priceNotices(files: PriceFile[], series: Map<SecurityKey, Series>): string[] {
  const parts = files.flatMap((file) => [...file.parts]);
  const unadjusted = parts.filter(([, part]) => part.basis === 'close').map(([key]) => key);
  const suspected = [...series].flatMap(([key, own]) =>
    [...own.suspectedSplits].map((on) => `${key} on ${on}`),
  );
  const divided = parts.filter(([key, part]) => part.series !== series.get(key)).map(([key]) => key);
  const closedDays = files.reduce((sum, file) => sum + file.rowsOnClosedDays, 0);
  return [
    unadjusted.length > 0 &&
      `Prices for ${some(unadjusted)} have no adjusted close or split column, so their closes are used as they are.`,
    suspected.length > 0 && `Close-to-close returns are held out as suspected splits for ${some(suspected)}.`,
    divided.length > 0 &&
      `Prices for ${some(divided)} come from several files. Both closes of a return must be in one of them.`,
    closedDays > 0 && `Price rows on days when the NYSE was closed are not used (${closedDays} in all).`,
  ].filter((notice) => notice !== false);
}

function some(items: SecurityKey[]): string {
  const distinct = [...new Set(items)];
  return distinct.slice(0, 3).join(', ') + (distinct.length > 3 ? ` and ${distinct.length - 3} more` : '');
}
