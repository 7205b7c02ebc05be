import type { Disclosure } from './disclosure.ts';

/** The filing's page on EDGAR. */
export function filingLink({ cik, accession }: Pick<Disclosure, 'cik' | 'accession'>): string | null {
  if (cik === null || accession === null) return null;
  return `https://www.sec.gov/Archives/edgar/data/${cik}/${accession.replaceAll('-', '')}/${accession}-index.htm`;
}
