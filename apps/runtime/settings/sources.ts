import { z } from 'zod';
import { Amount, Count, listOf, Switch, setting, Text } from '../../../core/setting.ts';
import { PROVIDERS } from '../../../workers/clients/prices/names.ts';

const Item = z.string().regex(/^\d\.\d\d$/, 'must be written like 2.02');
const Form = z.preprocess(
  (form) => (typeof form === 'string' ? form.toUpperCase().replace(/^(\d)K$/, '$1-K') : form),
  z.enum(['8-K', '6-K'], 'must be 8-K or 6-K'),
);

/** Which filings to get from EDGAR. */
export const FilingSettings = z.object({
  tickers: setting('list', 'the firms, such as AAPL,MSFT', listOf(z.string().toUpperCase()).optional()),
  ciks: setting(
    'list',
    "the SEC's numbers, for firms that it no longer lists by ticker",
    listOf(Count.max(9_999_999_999, 'must have at most ten digits')).optional(),
  ),
  universe: setting(
    'file',
    'a table of tickers or CIKs, with optional from and to dates of membership',
    Text,
  ),
  allFilers: setting('', 'everything filed, from the daily index', Switch, {
    conflicts: ['tickers', 'ciks', 'universe'],
  }),
  forms: setting('list', '8-K, 6-K or both; amendments come with them', listOf(Form).default(['8-K'])),
  items: setting(
    'list',
    'only 8-Ks with any of these items, such as 2.02 for results',
    listOf(Item).optional(),
  ),
});
export type FilingSettings = z.infer<typeof FilingSettings>;

export const FIRM_SETTINGS = ['tickers', 'ciks', 'universe', 'allFilers'] as const;

export function namesFirms(settings: FilingSettings): boolean {
  return FIRM_SETTINGS.some((name) => settings[name]);
}

export const EdgarSettings = z.object({
  edgarContact: setting('who', 'your name and email address, which the SEC asks of every request', Text),
  edgarRate: setting(
    'n',
    'requests a second to EDGAR, by all hosts together; the SEC allows 10',
    Amount.default(5),
  ),
  edgarPause: setting('seconds', 'how long all hosts wait after EDGAR blocks a request', Amount.default(600)),
  edgarUrl: setting('url', 'a mirror that stands in for sec.gov and data.sec.gov', Text),
});

export const PriceServerSettings = z.object({
  tiingoToken: setting('token', "Tiingo's token; prefer the variable", Text),
  priceRate: setting(
    'n',
    'requests a second to the price provider, by all hosts together',
    Amount.optional(),
  ),
  priceUrl: setting('url', 'a mirror that stands in for the price provider', Text),
});

/** How this host reaches EDGAR and the price providers. */
export const SourceSettings = EdgarSettings.extend(PriceServerSettings.shape);
export type SourceSettings = z.infer<typeof SourceSettings>;

export const ProviderSettings = z.object({
  priceProvider: setting(
    'name',
    'where returns come from, without --prices',
    z.enum([...PROVIDERS, 'none']).optional(),
  ),
});
export type ProviderSettings = z.infer<typeof ProviderSettings>;
