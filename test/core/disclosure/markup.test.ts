import { describe, expect, test } from 'vitest';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { cleanFiling, paragraphs, submission } from './filings.ts';

const textOf = (body, format = 'text') => cleanSource({ format, body }).text;

describe('markup given as text', () => {
  test.each([
    [
      'cut inside hidden XBRL',
      '<?xml version="1.0"?><html><div style="display:none"><ix:header>2024<xbrli:in',
      '',
    ],
    ['cut inside a style sheet', '<html><head><style>p { margin: 0 } td { col', ''],
    ['cut from the middle of XBRL', '<xbrli:context id="c"><xbrli:instant>2024</xbrli:instant>', ''],
    ['cut before any end tag', '<div class="a"><span style="color:red">Sales fell.<', 'Sales fell.'],
    ['cut inside its only tag', 'Sales fell. <span style="font-si', 'Sales fell.'],
    ['cut, with spaces', 'size:10pt">Sales fell. <div class="a">Costs rose.', 'Sales fell.\nCosts rose.'],
    ['cut at its start', 'size:10pt">Sales fell.<div class="a">Costs rose.', 'Sales fell.\nCosts rose.'],
    [
      'escaped',
      '&lt;p&gt;R&amp;amp;D fell.&lt;/p&gt;&lt;p&gt;Costs rose.&lt;/p&gt;',
      'R&D fell.\nCosts rose.',
    ],
    [
      'in CDATA',
      '<?xml version="1.0"?><story><![CDATA[Sales fell.\nCosts rose.]]></story>',
      'Sales fell.\nCosts rose.',
    ],
    ['reduced to entities', 'R&amp;D&nbsp;didn&#8217;t fall; P&L did.', 'R&D didn’t fall; P&L did.'],
    [
      'a whole submission',
      submission(['8-K', paragraphs('Item 8.01', 'Sales fell.')]),
      'Item 8.01 Sales fell.',
    ],
  ])('%s leaves only its words', (_, body, text) => {
    expect(textOf(body)).toBe(text);
  });

  test('angle brackets in prose stay', () => {
    const text =
      '<Operator> Go ahead.\n<Q - Ida Brennock>: Is growth <5% or >7%?\nWrite to <ir@example.com>.';
    expect(textOf(text)).toBe(text);
  });

  test.each([
    'We found <script>alert(1)</script> <img src=x onerror=alert(2)> in <DISCLOSURE> fields.',
    '<script>alert(1)</script> <img src=x onerror=alert(2)> was on the page.',
    'The flaw let a "<div class=a>" or a <!-- comment through.',
  ])('prose that mentions a tag or two keeps every word: %j', (text) => {
    expect(textOf(text)).toBe(text);
  });

  test("EDGAR's fixed-width tables keep their rows, though they end as HTML's do", () => {
    const body =
      '<TABLE>\n<S>          <C>     <C>\nNet sales     1,204    1,390\nNet loss      (31)     12\n</TABLE>';
    expect(textOf(body, 'html')).toBe('Net sales | 1,204 | 1,390\nNet loss | (31) | 12');
  });

  test('a form in XML loses its tags', () => {
    const form =
      '<XML>\n<?xml version="1.0"?>\n<notice>\n<issuer>Tarnwick</issuer>\n<sold>900</sold>\n</notice>\n</XML>';
    expect(cleanFiling(['144', form]).text).toBe('Tarnwick\n900');
  });
});

describe('a saved error page', () => {
  test.each([
    ['<html><title>SEC.gov | Request Rate Threshold Exceeded</title><p>Wait.</p>', /Request Rate Threshold/],
    [
      '<body><h1>Your Request Originates from an\n Undeclared Automated Tool</h1>',
      /Undeclared Automated Tool/,
    ],
    ['<!DOCTYPE html><title>SEC.gov | File Unavailable</title>', /error page \("File Unavailable"\)/],
    ['<?xml version="1.0"?><Error><Code>NoSuchKey</Code></Error>', /NoSuchKey/],
    ['<html><title>403 Forbidden</title></html>', /403 Forbidden/],
    ['SEC.gov | Request Rate Threshold Exceeded U.S. Securities and Exchange Commission', /Request Rate/],
    ['<html><title>Inline XBRL Viewer</title></html>', /viewer or index/],
  ])('is refused: %j', (body, cause) => {
    expect(() => textOf(body)).toThrow(cause);
  });

  test.each(['Access Denied to Tarnwick Mine by Court', 'SEC.gov | SEC Charges Tarnwick With Fraud'])(
    'is not a release headed %j',
    (title) => {
      expect(textOf(`<title>${title}</title><h1>${title}</h1>`, 'html')).toBe(title);
    },
  );
});
