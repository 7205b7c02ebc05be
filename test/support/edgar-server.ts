import { gzipSync } from 'node:zlib';
import { formatNewYork, fromEdgarTime } from '../../core/market/time.ts';
import { addDays, isEdgarOpen } from '../../workers/clients/edgar/business-days.ts';
import { FEED_PATH, feedPage } from './latest-filings.ts';
import { startLoggingServer } from './logging-server.ts';

const ITEM_TITLES = {
  1.01: 'Entry into a Material Definitive Agreement',
  2.02: 'Results of Operations and Financial Condition',
  5.02: 'Departure of Directors or Certain Officers',
  7.01: 'Regulation FD Disclosure',
  8.01: 'Other Events',
  9.01: 'Financial Statements and Exhibits',
};

export function errorPage(title, status = 403) {
  const body = `<!DOCTYPE html><html><head><title>SEC.gov | ${title}</title></head><body><h1>${title}</h1></body></html>`;
  return { status, headers: { 'content-type': 'text/html' }, body };
}
export const BLOCKED = errorPage('Request Rate Threshold Exceeded');
export const UNDECLARED = errorPage('Your Request Originates from an Undeclared Automated Tool');
export const ACCESS_DENIED = {
  status: 403,
  body: '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>',
};
const NOT_FOUND = { status: 404, body: '<?xml version="1.0"?>\n<Error><Code>NoSuchKey</Code></Error>' };

const tenDigits = (cik) => String(cik).padStart(10, '0');
const compact = (date) => date.replaceAll('-', '');

/**
 * `filers` are CIKs or `{cik, name}`, and `acceptedAt` is `YYYYMMDDHHMMSS` in New York. Without `filedOn`,
 * a filing is dated as EDGAR would: after 17:30, on the next business day.
 */
function withDefaults(filing) {
  const { accession, cik, filers = [cik], acceptedAt, form = '8-K' } = filing;
  let filedOn = acceptedAt.replace(/(....)(..)(..).*/, '$1-$2-$3');
  if (acceptedAt.slice(8) > '173000') filedOn = addDays(filedOn, 1);
  while (!isEdgarOpen(filedOn)) filedOn = addDays(filedOn, 1);
  return {
    items: form.startsWith('8-K') ? ['2.02', '9.01'] : [],
    text: `Revenue rose 4% in the quarter, as release ${accession} reports, and the outlook is unchanged.`,
    filedOn,
    ...filing,
    form,
    filers: filers.map((filer) => ({
      name: `FIRM ${filer.cik ?? filer}`,
      cik: filer.cik ?? filer,
      ...filer,
    })),
  };
}

/** A complete submission: a cover page, `text` as Exhibit 99.1, and a picture. */
export function submissionText(filing) {
  const { accession, filers, acceptedAt, filedOn, form, items, text, coverTicker } = withDefaults(filing);
  const document = (type, body) => `<DOCUMENT>\n<TYPE>${type}\n<TEXT>\n${body}\n</TEXT>\n</DOCUMENT>`;
  const securities = `<table><tr><td>Title of each class</td><td>Trading Symbol(s)</td><td>Name of each exchange on which registered</td></tr><tr><td>Common Stock</td><td>${coverTicker}</td><td>New York Stock Exchange</td></tr></table>`;
  const main = [
    `<p>UNITED STATES SECURITIES AND EXCHANGE COMMISSION</p><p>Washington, D.C. 20549</p><p>FORM ${form}</p>`,
    `<p>${filers[0].name}</p><p>(Exact name of registrant as specified in its charter)</p>`,
    coverTicker ? securities : '',
    ...items.map((item) => `<p><b>Item ${item} ${ITEM_TITLES[item] ?? ''}</b></p><p>See Exhibit 99.1.</p>`),
    '<p>SIGNATURES</p>',
  ];
  return [
    `<SEC-DOCUMENT>${accession}.txt : ${compact(filedOn)}`,
    `<SEC-HEADER>${accession}.hdr.sgml : ${compact(filedOn)}`,
    `<ACCEPTANCE-DATETIME>${acceptedAt}`,
    `ACCESSION NUMBER:\t\t${accession}`,
    `CONFORMED SUBMISSION TYPE:\t${form}`,
    ...items.map((item) => `ITEM INFORMATION:\t\t${ITEM_TITLES[item] ?? item}`),
    `FILED AS OF DATE:\t\t${compact(filedOn)}`,
    ...filers.map(
      ({ cik, name }) =>
        `\nFILER:\n\n\tCOMPANY DATA:\n\t\tCOMPANY CONFORMED NAME:\t\t\t${name}\n\t\tCENTRAL INDEX KEY:\t\t\t${tenDigits(cik)}`,
    ),
    '</SEC-HEADER>',
    document(form, `<html><body>${main.join('\n')}</body></html>`),
    document('EX-99.1', `<html><body><p>${text}</p></body></html>`),
    document('GRAPHIC', 'begin 644 logo.jpg\n#86)C\n`\nend'),
    '</SEC-DOCUMENT>\n',
  ].join('\n');
}

function columnsOf(filings) {
  // EDGAR marks each time as UTC, though many are New York's.
  const stampOf = ({ acceptedAt, accession }) =>
    Number(accession.at(-1)) % 2
      ? new Date(fromEdgarTime(acceptedAt)).toISOString()
      : `${formatNewYork(fromEdgarTime(acceptedAt)).slice(0, 19)}.000Z`;
  return {
    accessionNumber: filings.map(({ accession }) => accession),
    filingDate: filings.map(({ filedOn }) => filedOn),
    acceptanceDateTime: filings.map(stampOf),
    form: filings.map(({ form }) => form),
    items: filings.map(({ items }) => items.join(',')),
    size: filings.map((filing) => submissionText(filing).length),
  };
}

/** Every business day also has somebody's Form 4, as in life. */
function masterIndex(filings, days, writeDate) {
  const others = days.map((filedOn) => ({
    accession: `0009999999-99-${compact(filedOn).slice(2)}`,
    filers: [{ cik: 9999999, name: 'AN INSIDER' }],
    form: '4',
    filedOn,
  }));
  const rows = [...filings, ...others].flatMap(({ accession, filers, form, filedOn }) =>
    filers.map(
      ({ cik, name }) => `${cik}|${name}|${form}|${writeDate(filedOn)}|edgar/data/${cik}/${accession}.txt\n`,
    ),
  );
  const header = 'Description: An index\n\nCIK|Company Name|Form Type|Date Filed|File Name';
  return `${header}\n${'-'.repeat(80)}\n${rows.join('')}`;
}

/**
 * Both of the SEC's hosts. Every option is also a property of the result, and may be changed while it runs.
 *
 * - `firms`: `{cik, tickers}`, or `{cik, ticker}`. `filings`: as for `submissionText`, and `indexedOn` for
 *   one that first appears in a later day's index. One with `inFeed: false` is not among the latest filings.
 * - `pageSize`: filings in `recent` and on each older page.
 * - `indexedThrough`: the last day whose index is out. `daysWithoutIndex`: earlier ones that have none.
 * - `perSecond`: more requests than this block the caller until it has kept away for `blockMs`.
 * - `behave(request, response)`: may give `{status, headers, body}`. `requests` is the log.
 */
export async function startEdgarServer(options = {}) {
  const state = {
    firms: [],
    filings: [],
    pageSize: 1000,
    indexedThrough: new Date().toISOString().slice(0, 10),
    daysWithoutIndex: [],
    packedIndexes: false,
    perSecond: Number.POSITIVE_INFINITY,
    blockMs: 1000,
    blocks: 0,
    ...options,
  };
  let blockedUntil = 0;
  const filings = () => state.filings.map(withDefaults);
  const indexDateOf = (filing) => filing.indexedOn ?? filing.filedOn;

  function tickerList() {
    const entries = state.firms.flatMap(({ cik, ticker, tickers = ticker ? [ticker] : [] }) =>
      tickers.map((each) => ({ cik_str: cik, ticker: each, title: `FIRM ${cik}` })),
    );
    return { body: { ...entries } };
  }

  function history(digits, page) {
    const cik = Number(digits);
    const own = filings()
      .filter(({ filers }) => filers.some((filer) => filer.cik === cik))
      .sort((a, b) => b.filedOn.localeCompare(a.filedOn));
    if (own.length === 0 && !state.firms.some((firm) => firm.cik === cik)) return NOT_FOUND;
    const [recent = [], ...older] = Array.from({ length: Math.ceil(own.length / state.pageSize) }, (_, at) =>
      own.slice(at * state.pageSize, (at + 1) * state.pageSize),
    );
    if (page) return older[page - 1] ? { body: columnsOf(older[page - 1]) } : NOT_FOUND;
    const files = older.map((rows, at) => ({
      name: `CIK${digits}-submissions-${String(at + 1).padStart(3, '0')}.json`,
      filingCount: rows.length,
      filingFrom: rows.at(-1).filedOn,
      filingTo: rows[0].filedOn,
    }));
    return { body: { cik: digits, name: `FIRM ${cik}`, filings: { recent: columnsOf(recent), files } } };
  }

  function submission(cik, accession) {
    const filing = state.filings.find((each) => each.accession === accession);
    const isFiler = filing && withDefaults(filing).filers.some((filer) => filer.cik === Number(cik));
    return isFiler ? { body: submissionText(filing) } : NOT_FOUND;
  }

  function index(kind, year, quarter, name) {
    const [first, next] = [3 * quarter - 3, 3 * quarter].map((month) =>
      new Date(Date.UTC(year, month)).toISOString(),
    );
    const days = [];
    for (let day = first.slice(0, 10); day < next.slice(0, 10); day = addDays(day, 1)) {
      if (isEdgarOpen(day) && day <= state.indexedThrough) days.push(day);
    }
    if (days.length === 0) return ACCESS_DENIED;
    const indexedOn = (dates) => filings().filter((filing) => dates.includes(indexDateOf(filing)));
    if (kind === 'full') return { body: masterIndex(indexedOn(days), days, (date) => date) };
    const nameOf = (day) => `master.${compact(day)}.idx${state.packedIndexes ? '.gz' : ''}`;
    const published = days.filter((day) => !state.daysWithoutIndex.includes(day));
    if (name === 'index.json') {
      const names = published.flatMap((day) => [`form.${compact(day)}.idx`, nameOf(day)]);
      return { body: { directory: { item: names.map((each) => ({ name: each, type: 'file' })) } } };
    }
    const day = published.find((each) => nameOf(each) === name);
    if (!day) return ACCESS_DENIED;
    const text = masterIndex(indexedOn([day]), [day], compact);
    return { body: state.packedIndexes ? gzipSync(text) : text };
  }

  const routes = [
    [/^\/files\/company_tickers\.json$/, tickerList],
    [/^\/submissions\/CIK(\d{10})(?:-submissions-(\d+))?\.json$/, history],
    [/^\/Archives\/edgar\/data\/(\d+)\/([\d-]+)\.txt$/, submission],
    [/^\/Archives\/edgar\/(daily|full)-index\/(\d{4})\/QTR([1-4])\/(.+)$/, index],
    [/^\/Archives\/edgar\/daily-index\/index\.json$/, () => ({ body: { directory: { item: [] } } })],
  ];
  return startLoggingServer(state, ({ path, query, headers, at }) => {
    if (!/\S \S+@\S/.test(headers['user-agent'] ?? '')) return UNDECLARED;
    if (at < blockedUntil || at - (state.requests.at(-state.perSecond - 1)?.at ?? 0) < 1000) {
      if (at >= blockedUntil) state.blocks++;
      blockedUntil = at + state.blockMs;
      return BLOCKED;
    }
    if (path === FEED_PATH) return feedPage(filings(), query);
    const [pattern, serve] = routes.find(([each]) => each.test(path)) ?? [];
    return serve ? serve(...pattern.exec(path).slice(1)) : NOT_FOUND;
  });
}
