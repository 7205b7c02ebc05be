import { InvalidArgumentError, type Option } from 'commander';
import { listOf, positiveInteger } from './flag-values.ts';
import { setting } from './setting.ts';

export const FORMS = ['8-K', '6-K'];
export const ITEM_NUMBER = /^\d\.\d\d$/;

/** Which filings to get from EDGAR. */
export interface FilingFlags {
  tickers?: string[] | undefined;
  ciks?: number[] | undefined;
  universe?: string | undefined;
  allFilers?: boolean | undefined;
  forms: string[];
  items?: string[] | undefined;
  to?: string | undefined;
}

export function namesFirms({ tickers, ciks, universe, allFilers }: FilingFlags): boolean {
  return Boolean(tickers || ciks || universe || allFilers);
}

export function filingOptions(): Option[] {
  return [
    setting('--tickers <list>', 'the firms, such as AAPL,MSFT').argParser(
      listOf((ticker) => ticker.toUpperCase()),
    ),
    setting('--ciks <list>', "the SEC's numbers, for firms that it no longer lists by ticker").argParser(
      listOf((cik) => positiveInteger(cik.replace(/^0+/, ''))),
    ),
    setting('--universe <file>', 'a table of tickers or CIKs, with optional from and to dates of membership'),
    setting('--all-filers', 'everything filed, from the daily index').conflicts([
      'tickers',
      'ciks',
      'universe',
    ]),
    setting('--forms <list>', '8-K, 6-K or both; amendments come with them')
      .argParser(listOf(formOf))
      .default(['8-K'], '8-K'),
    setting('--items <list>', 'only 8-Ks with any of these items, such as 2.02 for results').argParser(
      listOf(itemOf),
    ),
  ];
}

function formOf(text: string): string {
  const form = text.toUpperCase().replace(/^(\d)K$/, '$1-K');
  if (!FORMS.includes(form)) throw new InvalidArgumentError(`The forms are ${FORMS.join(' and ')}.`);
  return form;
}

function itemOf(text: string): string {
  if (!ITEM_NUMBER.test(text)) throw new InvalidArgumentError('An item is written like 2.02.');
  return text;
}
