import fc from 'fast-check';
import { Parser } from 'htmlparser2';
import { describe, expect, test } from 'vitest';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { splitSubmission } from '../../../core/disclosure/sgml.ts';
import { readSubmission } from '../../../core/disclosure/submission.ts';
import { scanHtml } from '../../../core/disclosure/tags.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { InputError } from '../../../core/errors.ts';
import { cleanHtml, submission } from './filings.ts';

const RUNS = { seed: 20240502, numRuns: 400 };
const soupOf = (...pieces) =>
  fc.array(fc.oneof(...pieces), { maxLength: 80, size: 'max' }).map((parts) => parts.join(''));
const noise = fc.string({ unit: 'binary', maxLength: 6 });
const visibleTag = fc.constantFrom(
  ...'p div table tr td th li ul pre b font sup span'
    .split(' ')
    .flatMap((name) => [`<${name}>`, `</${name}>`]),
  '<br>',
  '<td colspan=999999999>',
  '<td colspan="-1">',
  '<font face=Wingdings>',
);
const brokenMarkup = fc.constantFrom(
  '<',
  '>',
  '<!--',
  '-->',
  '<a b="',
  '"',
  '&',
  '&#0;',
  '&#xD800;',
  '<script>',
  '<p hidden>',
  '<PAGE>',
  '\0',
  '$',
  '(4',
  ')',
  '\n',
);

describe('the HTML cleaner', () => {
  test('gives tidy lines for any input', () => {
    fc.assert(
      fc.property(
        soupOf(visibleTag, brokenMarkup, noise),
        fc.constantFrom('html', 'text'),
        (body, format) => {
          const { text } = cleanSource({ format, body });
          expect(text).not.toMatch(/(?!\n)\p{Cc}|\p{Cs}|\n\n| {2}|^\s|\s$/u);
        },
      ),
      RUNS,
    );
  });

  test('keeps every visible word, in order, however the tags are nested', () => {
    const word = fc.nat(9_999).map((number) => ` word${number}x `);
    fc.assert(
      fc.property(soupOf(visibleTag, word), (html) => {
        expect(cleanHtml(html).match(/word\d+x/g)).toEqual(html.match(/word\d+x/g));
      }),
      RUNS,
    );
  });

  test('decodes text as a whole parser does', () => {
    const markup = fc.constantFrom(
      '<a href=/x/y>',
      '<a b="c>d" e=\'"\'>',
      '<A\nB = c/>',
      '<!-- <p> -->',
      '<!DOCTYPE x>',
      '<?xml?>',
      '</a >',
    );
    const text = fc.constantFrom('a', ' < b', '>', '"', '&amp;', '&#150;', '&nbsp ', 'R&D ', '<1');
    fc.assert(
      fc.property(soupOf(visibleTag, markup, text), (html) => {
        const [ours, theirs] = [[], []];
        scanHtml(html, { tag() {}, text: (part) => ours.push(part) });
        new Parser({ ontext: (part) => theirs.push(part) }).end(html);
        expect(ours.join('')).toBe(theirs.join(''));
      }),
      RUNS,
    );
  });
});

describe('the SGML splitter', () => {
  const content = soupOf(noise, fc.constantFrom('</TEXT>x', '<TEXT>', '<DOCUMENT>', '<TYPE>EX-99', '\n'));
  const documents = fc.array(fc.tuple(fc.constantFrom('8-K', 'EX-99.1', 'GRAPHIC'), content), {
    minLength: 1,
    maxLength: 4,
  });

  test('gives back each document', () => {
    fc.assert(
      fc.property(documents, (parts) => {
        const split = splitSubmission(Buffer.from(submission(...parts))).documents;
        expect(split.map(({ type, content }) => [type, content.toString().slice(1, -1)])).toEqual(parts);
      }),
      RUNS,
    );
  });

  test('refuses a file that stops early, wherever it stops', () => {
    fc.assert(
      fc.property(documents, fc.nat(), (parts, length) => {
        const bytes = Buffer.from(submission(...parts));
        expect(() => readSubmission(bytes.subarray(0, length % (bytes.length - 1)))).toThrow(InputError);
      }),
      RUNS,
    );
  });
});

test('a cut text fits its budget, and is exactly the text less what was removed', async () => {
  const phrase = fc.constantFrom(
    'Revenue rose 5%. ',
    'We expect losses. ',
    '\nOutlook\n',
    '\nSales | $1.0 | $2.0\n',
    '• ',
    'x'.repeat(300),
    '\n',
    '😀',
  );
  const counter = fc.constantFrom(
    estimateTokens,
    (text) => Buffer.byteLength(text),
    (text) => text.split(/\s+/).length,
  );
  const rule = fc.constantFrom('head', 'priority');
  await fc.assert(
    fc.asyncProperty(
      soupOf(phrase, noise),
      fc.integer({ min: 8, max: 400 }),
      rule,
      counter,
      async (body, budget, rule, count) => {
        const { text } = cleanSource({ format: 'text', body });
        const fitted = await fitToBudget(text, budget, rule, async (part) => count(part));
        expect(count(fitted.text)).toBeLessThanOrEqual(budget);
        expect(fitted.cut.tokensAfter).toBe(count(fitted.text));
        expect(
          fitted.cut.removed.reduceRight(
            (rest, [start, end]) => rest.slice(0, start) + rest.slice(end),
            text,
          ),
        ).toBe(fitted.text);
        expect(fitted.text === '').toBe(text === '');
        expect(fitted.text).not.toMatch(/\p{Cs}/u);
      },
    ),
    RUNS,
  );
});
