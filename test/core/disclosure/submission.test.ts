import { describe, expect, test } from 'vitest';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { readSubmission } from '../../../core/disclosure/submission.ts';
import { COVER, cleanFiling, HEADER, paragraphs, SIGNATURE, submission, table } from './filings.ts';

const POINTER = ['Item 2.02 Results of Operations.', 'See Exhibit 99.1.'];
const EXHIBIT_LIST =
  paragraphs('Item 9.01 Financial Statements and Exhibits.', '(d) Exhibits') +
  table(['99.1', 'Press release'], ['104', 'Cover Page Interactive Data File']);
const FORM = ['8-K', COVER + paragraphs(...POINTER) + EXHIBIT_LIST + SIGNATURE];
const encoded = (name) =>
  `begin 644 ${name}\nM_]C_X  02D9)1@ ! 0$ 8 !@  #_VP!#  @&!@<&!0@'!P<)"0@*#!0-# L+\nend`;
const PDF = `<PDF>\n${encoded('release.pdf')}\n</PDF>`;
const read = (text, encoding) => readSubmission(Buffer.from(text, encoding));

describe('exhibits', () => {
  test.each(['99', '99.1', '99.01', '99.2'])('EX-%s is read, and no attachment is', (number) => {
    const documents = [
      FORM,
      ['EX-10.1', paragraphs('The lender agrees to lend.')],
      [`EX-${number}`, paragraphs(`Exhibit ${number}`, 'Full-year guidance withdrawn.')],
      ['GRAPHIC', encoded('logo.jpg')],
      [`EX-${number}`, PDF],
      ['EX-101.SCH', '<XBRL><xs:schema>us-gaap:Revenues</xs:schema></XBRL>'],
      ['XML', '<html><body><p>Document and Entity Information</p></body></html>'],
    ];
    expect(cleanFiling(...documents)).toEqual({
      text: [...POINTER, `Exhibit ${number}`, 'Full-year guidance withdrawn.'].join('\n'),
      flags: [],
    });
    expect(read(submission(...documents)).source.body).not.toMatch(/begin 644|us-gaap|lender/);
  });

  test.each([
    ['a PDF', PDF],
    ['a picture', '<html><body><img src="slide1.jpg"></body></html>'],
  ])('an exhibit that is only %s is flagged', (_, content) => {
    expect(cleanFiling(FORM, ['EX-99.1', content])).toEqual({
      text: POINTER.join('\n'),
      flags: ['pdf_only_exhibit'],
    });
  });
});

describe('news under another number', () => {
  const NEWS = 'Tarnwick broke a loan covenant in December.';

  test.each([
    ['8-K', 'EX-13', [NEWS]],
    ['8-K', 'EX-16.1', [NEWS]],
    ['8-K', 'EX-17', [NEWS]],
    ['8-K', 'EX-20.1', [NEWS]],
    ['8-K', 'EX-10.2', ['FOR IMMEDIATE RELEASE', NEWS]],
    ['8-K', 'EX-19\n<DESCRIPTION>QUARTERLY REPORT TO SHAREHOLDERS', [NEWS]],
    ['6-K', 'EX-1', [NEWS]],
  ])('is read from a form %s and its %j', (form, type, lines) => {
    const label = type.split('\n')[0].replace('EX-', 'Exhibit ');
    expect(cleanFiling([form, FORM[1]], [type, paragraphs(label, ...lines)])).toEqual({
      text: [...POINTER, label, ...lines].join('\n'),
      flags: [],
    });
  });

  const CONTRACT = ['EX-10.1', paragraphs('No party shall issue a press release about this loan.')];

  test('is flagged where the form only points to a contract, also once the source is stored', () => {
    const { source } = read(submission(FORM, CONTRACT));
    expect(cleanSource(source)).toEqual({ text: POINTER.join('\n'), flags: ['unread_exhibit'] });
    expect(source.body).not.toContain('loan');
    expect(read(source.body).source).toEqual(source);
  });

  test('is not suspected where the form tells it, or the exhibit is routine', () => {
    const told = ['8-K', COVER + paragraphs('Item 1.01 Entry into an Agreement.', `${NEWS} `.repeat(30))];
    expect(read(submission(told, CONTRACT)).source).toEqual(read(submission(told)).source);
    expect(cleanFiling(FORM, ['EX-23.1', paragraphs('We consent.')]).flags).toEqual([]);
  });

  test('is flagged where it is only a PDF', () => {
    expect(cleanFiling(FORM, ['EX-13', PDF]).flags).toEqual(['pdf_only_exhibit']);
  });
});

describe('the contents', () => {
  const ITEM = 'Item 2.05 Costs of Exit Activities';
  const REPORT = [ITEM, 'Two plants will close:', 'Severance | $410 | $0', 'Leases | $93 | $0'];
  const BREAK = '<hr style="page-break-after:always">';
  const report =
    paragraphs(...REPORT.slice(0, 2)) + table(['Severance', '$410', '$0'], ['Leases', '$93', '$0']);

  test.each([
    ['an item and the signature', paragraphs(ITEM, 'Signature')],
    ['the signature alone', paragraphs('Signatures')],
    ['the exhibits', paragraphs(ITEM, 'Item 9.01 Financial Statements and Exhibits', 'Exhibit Index')],
    ['pages', table([ITEM, '2'], ['Signatures', '3'], ['Exhibit Index', '4'])],
  ])('may list %s, and the report goes on', (_, contents) => {
    const pages = [COVER, paragraphs('TABLE OF CONTENTS') + contents, report, SIGNATURE];
    for (const between of [BREAK, ''])
      expect(cleanFiling(['8-K', pages.join(between)]).text.split('\n')).toEqual(REPORT);
  });

  test('are not a table of small counts', () => {
    const counts = table(['Stores opened', '3'], ['Stores closed', '41'], ['Stores in all', '212']);
    expect(cleanFiling(['6-K', COVER + counts + SIGNATURE]).text).toBe(
      'Stores opened | 3\nStores closed | 41\nStores in all | 212',
    );
  });
});

describe('the form', () => {
  test('a dismissal under a sub-heading is kept, and the cover and signature are not', () => {
    const item = paragraphs(
      '<b>Item 5.02 Departure of Directors.</b>',
      '<b>Change of Officer</b>',
      'The CFO was dismissed',
    );
    expect(cleanFiling(['8-K', COVER + item + SIGNATURE]).text).toBe(
      'Item 5.02 Departure of Directors.\nChange of Officer\nThe CFO was dismissed',
    );
  });

  test('a release below the signature is kept', () => {
    const news = 'Tarnwick Pumps said today that it will close both of its foundries by the end of the year.';
    const { text } = cleanFiling(['6-K', COVER + SIGNATURE + paragraphs(news)]);
    expect(text).toBe(news);
  });

  test.each([
    'We face new claims in Brazil and other jurisdictions, and have set aside $40 million for them.',
    'We ceased to be an emerging growth company this year, which raised our audit costs by a third.',
    'Tarnwick, under its former name, sold the pumps that are the subject of the verdict announced today.',
  ])('a first paragraph is not taken for the cover: %s', (news) => {
    expect(cleanFiling(['6-K', COVER + paragraphs(news) + SIGNATURE]).text).toBe(news);
  });

  const TYPEWRITTEN = `
                               UNITED STATES
                     SECURITIES AND EXCHANGE COMMISSION
                                  FORM 8-K
                               CURRENT REPORT
   Pursuant to Section 13 or 15(d) of the Securities Exchange Act of 1934
    Date of Report (Date of earliest event reported): November 13, 2024
                            Tarnwick Pumps, Inc.
           (Exact name of registrant as specified in its charter)

Item 8.01  Other Events.

On November 13, 2024, Tarnwick Pumps said that the fire at its main foundry
will halt output until March.

<TABLE>
<S>                       <C>         <C>
Net sales                 $ 1,204     $ 1,390
Net loss                      (31)         12
</TABLE>
<PAGE>
                                 SIGNATURES

Tarnwick Pumps, Inc.
By: /s/ General Counsel`;

  test.each(['\n', '\r\n', '\r'])(
    'plain text with a single-spaced, centred cover and %j line ends',
    (end) => {
      const { source } = read(submission(['8-K', TYPEWRITTEN]).replaceAll('\n', end));
      expect(cleanSource(source).text.split('\n')).toEqual([
        'Item 8.01 Other Events.',
        'On November 13, 2024, Tarnwick Pumps said that the fire at its main foundry will halt output until March.',
        'Net sales | $1,204 | $1,390',
        'Net loss | (31) | 12',
      ]);
    },
  );

  test('Windows bytes give the same text as UTF-8', () => {
    const saying = (words) => submission(FORM, ['EX-99.1', paragraphs(words)]);
    const windows = cleanSource(read(saying('\x93Caf\xe9 sales fell \xa34 million\x94'), 'latin1').source);
    expect(windows).toEqual(cleanSource(read(saying('“Café sales fell £4 million”')).source));
    expect(windows.text).toContain('“Café sales fell £4 million”');
  });
});

describe('the envelope', () => {
  const whole = submission(FORM, ['EX-99.1', paragraphs('Sales rose.')]);

  test('gives the facts of the header and the common stock of the cover', () => {
    expect(read(whole)).toMatchObject({
      accession: '0099900001-24-000001',
      filers: [{ cik: 99900001, name: 'TARNWICK PUMPS, INC.' }],
      form: '8-K',
      items: ['2.02', '9.01'],
      acceptedAt: '20240502162000',
      filedOn: '2024-05-03',
      coverTickers: ['TRNZZ'],
    });
  });

  const FEED = [
    '<SUBMISSION>\n<ACCESSION-NUMBER>0099900001-24-000001\n<TYPE>8-K\n<ITEMS>2.02\n<ITEMS>9.01',
    '<ACCEPTANCE-DATETIME>20240502162000\n<FILING-DATE>20240503',
    '<CONFORMED-NAME>TARNWICK PUMPS, INC.\n<CIK>0099900001',
    whole.slice(whole.indexOf('<DOCUMENT>')).replace('SEC-DOCUMENT', 'SUBMISSION'),
  ].join('\n');
  const EARLY = whole.replaceAll('SEC-', 'IMS-');

  test.each([
    ['with CR for line ends', whole.replaceAll('\n', '\r')],
    ['with line ends doubled by a conversion', whole.replaceAll('\n', '\r\r\n')],
    ['from the daily feed', FEED.replaceAll('\n', '\r')],
    ['of 1994', EARLY],
    [
      'of 1994, signed',
      `-----BEGIN PRIVACY-ENHANCED MESSAGE-----\n\n${EARLY}-----END PRIVACY-ENHANCED MESSAGE-----`,
    ],
  ])('%s gives the same facts and text', (_, text) => {
    const [found, expected] = [text, whole].map((each) => read(each));
    expect({ ...found, source: cleanSource(found.source) }).toEqual({
      ...expected,
      source: cleanSource(expected.source),
    });
  });

  test.each([
    ['a table', COVER],
    [
      'tagged facts',
      '<ix:nonNumeric contextRef="c" name="dei:Security12bTitle">Common Stock</ix:nonNumeric>' +
        '<ix:nonNumeric contextRef="c" name="dei:TradingSymbol">TRNZZ</ix:nonNumeric>',
    ],
  ])('a cover behind 2 MB of hidden XBRL gives its ticker from %s', (_, cover) => {
    const hidden = `<div style="display:none">${'<xbrli:context>2024-03-31</xbrli:context>'.repeat(50_000)}</div>`;
    expect(read(submission(['10-Q', hidden + cover])).coverTickers).toEqual(['TRNZZ']);
  });

  test('a submission appended to itself is read once', () => {
    expect(read(whole + whole)).toEqual(read(whole));
  });

  test.each([
    ['', /is empty/],
    ['<html><title>Request Rate Threshold Exceeded</title></html>', /web page \("Request Rate/],
    [whole.slice(0, -40), /truncated/],
    [HEADER, /only a submission's header/],
    [whole + whole.replaceAll('24-000001', '24-000002'), /holds both/],
  ])('bad input %# names its cause', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});
