import type { History } from './history.ts';
import type { PriceFile } from './read-price-file.ts';
import type { Securities, SecurityKey } from './securities.ts';

/** What a reader of the results should know about the prices, each kind in one sentence. */
export function priceNotices(files: PriceFile[], { histories, series }: Securities): string[] {
  const whose = (test: (history: History) => boolean): SecurityKey[] =>
    [...histories].filter(([, history]) => test(history)).map(([key]) => key);
  const unadjusted = whose((history) => history.unadjusted);
  const divided = whose((history) => history.files > 1);
  const suspected = [...series].flatMap(([key, own]) =>
    [...own.suspectedSplits].map((on) => `${key} on ${on}`),
  );
  const closedDays = files.reduce((sum, file) => sum + file.rowsOnClosedDays, 0);
  const datedByName = files.filter((file) => file.datedByName).length;
  return [
    unadjusted.length > 0 &&
      `Prices for ${some(unadjusted)} have no adjusted close or split column, so their closes are used as they are.`,
    suspected.length > 0 && `Close-to-close returns are held out as suspected splits for ${some(suspected)}.`,
    divided.length > 0 &&
      `Prices for ${some(divided)} come from several files. A return from one file to the next needs unadjusted closes in both.`,
    datedByName > 0 && `Price files without a date column are dated by their names (${datedByName} in all).`,
    closedDays > 0 && `Price rows on days when the NYSE was closed are not used (${closedDays} in all).`,
  ].filter((notice) => notice !== false);
}

function some(items: SecurityKey[]): string {
  return items.slice(0, 3).join(', ') + (items.length > 3 ? ` and ${items.length - 3} more` : '');
}
