import type { Option } from 'commander';
import { PROVIDERS } from '../../workers/clients/prices/names.ts';
import { positiveNumber } from './flag-values.ts';
import { setting } from './setting.ts';

/** How this host reaches EDGAR and the price providers. */
export interface SourceFlags {
  edgarContact?: string;
  edgarUrl?: string;
  edgarRate: number;
  edgarPause: number;
  tiingoToken?: string;
  priceUrl?: string;
  priceRate?: number;
}

export interface ProviderFlags {
  priceProvider?: (typeof PROVIDERS)[number] | 'none';
}

export function sourceOptions(): Option[] {
  return [
    setting('--edgar-contact <who>', 'your name and email address, which the SEC asks of every request'),
    setting('--edgar-rate <n>', 'requests a second to EDGAR, by all hosts together; the SEC allows 10')
      .argParser(positiveNumber)
      .default(5),
    setting('--edgar-pause <seconds>', 'how long all hosts wait after EDGAR blocks a request')
      .argParser(positiveNumber)
      .default(600),
    setting('--edgar-url <url>', 'a mirror that stands in for sec.gov and data.sec.gov'),
    setting('--tiingo-token <token>', "Tiingo's token; prefer the variable"),
    setting('--price-rate <n>', 'requests a second to the price provider, by all hosts together').argParser(
      positiveNumber,
    ),
    setting('--price-url <url>', 'a mirror that stands in for the price provider'),
  ];
}

export function providerOption(fallback: string): Option {
  return setting(
    '--price-provider <name>',
    `where returns come from, without --prices (default: ${fallback})`,
  ).choices([...PROVIDERS, 'none']);
}
