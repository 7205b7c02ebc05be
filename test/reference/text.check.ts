import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { fitToBudget } from '../../core/disclosure/budget.ts';
import { cleanSource } from '../../core/disclosure/clean.ts';
import { readSubmission } from '../../core/disclosure/submission.ts';
import { estimateTokens } from '../../core/disclosure/tokens.ts';

// The oracle below is a crude tag stripper that shares no code with the cleaner.
const BLOCK = /<\/?(?:p|div|br|td|th|tr|li|h\d|table|hr|page)\b[^>]*>/gi;
const data = (...parts) => join(process.env.REFERENCE_DATA, ...parts);
const squashed = (text) => text.toLowerCase().replace(/[^a-z\d]+/g, '');
const wordsOf = (text) => text.toLowerCase().match(/[a-z]+/g) ?? [];
const figuresOf = (text) => text.match(/\d+(?:[,.]\d+)+/g) ?? [];
const filings = [];

function filesUnder(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile()).sort();
}

function blocksOf(document) {
  const isHtml = /<(?:p|div|br|td)[\s>/]/i.test(document);
  const text = document
    .replace(/<(title|style|script|ix:header)\b.*?<\/\1>|<!--.*?-->/gis, '')
    .replace(/^.{0,500}?<text>/is, '')
    // In Wingdings a letter is a bullet, and padding stands for a space.
    .replace(/(wingdings[^<>]*>)[a-z]/gi, '$1')
    .replace(/<font[^<>]*padding-left:[1-9]/gi, ' $&')
    .replace(isHtml ? BLOCK : /\n/g, '\0')
    .replace(/<\/?[a-z!?][^>]*>/gi, '')
    .replace(/&#(x?[\da-f]+);|&\w+;/gi, (_, code = '32') =>
      String.fromCodePoint(Number(code.replace(/x/i, '0x'))),
    );
  return text.split('\0').filter((block) => /\w/.test(block));
}

function exhibitsOf(raw) {
  return raw
    .split('</SEC-DOCUMENT>')[0]
    .split('<DOCUMENT>')
    .filter(
      (part) =>
        /^\s*<TYPE>EX-(?:99|13|16|17|20)/i.test(part) && !/<PDF>|\nbegin 644/.test(part.slice(0, 600)),
    );
}

beforeAll(() => {
  const folders = [data('sec-edgar-filings'), data('edgar', 'whole-submissions'), data('edgar', 'exhibits')];
  for (const path of folders.flatMap(filesUnder)) {
    const bytes = readFileSync(path);
    const raw = bytes.toString();
    const submission = path.endsWith('.html') ? undefined : readSubmission(bytes);
    const { text } = cleanSource(submission?.source ?? { format: 'html', body: raw });
    const exhibits = submission ? exhibitsOf(raw) : [raw];
    // A form filed as an exhibit is meant to lose its cover.
    const blocks = exhibits.map(blocksOf).filter((each) => !/FORM\s8-K\0/.test(each.slice(0, 12).join('\0')));
    const name = /\d{10}-\d\d-\d{6}/.exec(path)?.[0] ?? path;
    const isEarnings = submission?.items.includes('2.02') ?? true;
    // A copy, so that no slice keeps the whole file in memory.
    filings.push(structuredClone({ name, text, isEarnings, blocks: blocks.flat() }));
  }
});

/** Prints how many of the things looked at are faulty, with some of them, and returns their share. */
function faultRate(what, total, faults) {
  const shown = faults.filter(
    (_, index) => index % Math.ceil(faults.length / Number(process.env.SHOW ?? 3)) === 0,
  );
  const examples = shown.map((fault) => `\n  ${fault.replace(/\s+/g, ' ').slice(0, 200)}`);
  console.log(`${what}: ${faults.length} of ${total}${examples.join('')}`);
  expect(total).toBeGreaterThan(20);
  return faults.length / total;
}

const linesWith = (pattern) =>
  filings.flatMap(({ name, text }) =>
    text.split('\n').flatMap((line) => (pattern.test(line) ? `${name}: ${line.slice(0, 160)}` : [])),
  );

describe('cleaning', () => {
  test('reads every file', () => {
    expect(filings).toHaveLength(807 + 45 + 25);
  });

  test('loses no paragraph of an exhibit', () => {
    let total = 0;
    const lost = filings.flatMap(({ name, text, blocks }) => {
      const kept = squashed(text);
      const prose = blocks.filter((block) => block.length > 40 && wordsOf(block).length >= 8);
      total += prose.length;
      let at = 0;
      const isLost = (block) => {
        at = kept.indexOf(block, at);
        return at < 0 && !kept.includes(block);
      };
      const isRunningHeader = (block) => /\bpage\s+\d/i.test(block) && block.length < 120;
      return prose.flatMap((block) =>
        isLost(squashed(block)) && !isRunningHeader(block) ? `${name}: ${block}` : [],
      );
    });
    expect(faultRate('paragraphs lost', total, lost)).toBe(0);
  });

  test('keeps every figure of an exhibit whole', () => {
    let total = 0;
    const lost = filings.flatMap(({ name, text, blocks }) => {
      const kept = new Set(figuresOf(text));
      // The oracle glues a raised footnote mark to the figure before it.
      for (const figure of figuresOf(text.replace(/\[([\d,]+)\]/g, '$1'))) kept.add(figure);
      const figures = new Set(
        figuresOf(blocks.join(' ')).filter((figure) => !/^(?:99\.|(?:16|20)\.1$)/.test(figure)),
      );
      total += figures.size;
      return [...figures].flatMap((figure) => (kept.has(figure) ? [] : `${name}: ${figure}`));
    });
    expect(faultRate('figures lost', total, lost)).toBe(0);
  });

  test('neither glues nor splits words', () => {
    const filingsWith = new Map();
    const vocabularies = filings.map(({ text }) => new Set(wordsOf(text)));
    for (const word of vocabularies.flatMap((words) => [...words]))
      filingsWith.set(word, (filingsWith.get(word) ?? 0) + 1);
    const isCommon = (word) => (filingsWith.get(word) ?? 0) >= 40;
    const isRare = (word) => (filingsWith.get(word) ?? 0) < 4;
    let total = 0;
    const [glued, split] = [[], []];
    for (const { name, text, blocks } of filings) {
      const source = ` ${wordsOf(blocks.join(' ')).join(' ')} `;
      const words = wordsOf(text.slice(Math.max(text.search(/^Exhibit (?:99|13|16|17|20)\S*$/m), 0)));
      if (blocks.length === 0) continue;
      total += words.length;
      words.forEach((word, index) => {
        if (!isRare(word)) return;
        const isPair = [...word].some((_, at) => isCommon(word.slice(0, at)) && isCommon(word.slice(at)));
        if (isPair && !source.includes(` ${word} `)) glued.push(`${name}: ${word}`);
        for (const pair of [`${words[index - 1]} ${word}`, `${word} ${words[index + 1]}`]) {
          if (isCommon(pair.replace(' ', '')) && !source.includes(` ${pair} `))
            split.push(`${name}: ${pair}`);
        }
      });
    }
    expect(faultRate('words glued', total, glued)).toBe(0);
    expect(faultRate('words split', total, split)).toBe(0);
  });

  test.each([
    [
      'cover page',
      /check the appropriate box|indicate by check mark|exact name of registrant|^washington,? d\.? ?c\.? 20549|^\(?I\.?R\.?S\.? Employer/i,
    ],
    ['signature block', /duly caused this (?:current )?report|^signatures?$/i],
    ['exhibit list', /cover page interactive data file|^item 9\.01\W*financial statements/i],
    [
      'markup',
      /<\/[a-z]|<[a-z][\w:]*\s[^>]*=|<(?:[biups]|br|page|table|caption)\/?>|&(?:[a-z]{2,6}|#x?[\da-f]+);|font-(?:size|family):/i,
    ],
    ['hidden XBRL', /\b(?:us-gaap|dei|xbrli|iso4217):|\b000\d{7} ?(?:false|true|20\d\d-)|\bfalse ?000\d{7}/],
    ['encoded attachment', /^begin 644|^M[!-`]{60}$|[A-Za-z\d+/]{120}/],
    ['control characters', /[\p{Cc}\p{Co}\ufffd\u200b]| {2}/u],
  ])('leaves no %s', (what, pattern) => {
    // An auditor's letter is addressed to the SEC, in the same words that head a cover.
    const withLetters = filings.filter(({ text }) => /^Exhibit 16/m.test(text));
    const isAddress = (fault) => withLetters.some(({ name }) => fault === `${name}: Washington, DC 20549`);
    const faults = linesWith(pattern).filter((fault) => !isAddress(fault));
    expect(faultRate(what, filings.length, faults)).toBe(0);
  });

  test('keeps signs and brackets with their figures', () => {
    const broken = linesWith(/\| (?:\$ \| [\d(]|\)%?(?: \||$)|\([\d,.]+ \|)|\| [\d,.]+ \| %(?: \||$)/);
    expect(faultRate('rows with a stray sign', linesWith(/ \| /).length, broken)).toBeLessThan(0.0005);
  });
});

describe.each([
  [2048, { headline: 0.95, outlook: 0.85, risk: 0.98, boilerplate: 0.02 }],
  [8192, { headline: 0.99, outlook: 0.98, risk: 1, boilerplate: 0.2 }],
])('a budget of %i tokens', (budget, bar) => {
  const RISK = 'The Company received a subpoena from the Department of Justice about its Tarnwick plant.';
  const AMOUNT = /\$ ?\d|\d ?(?:%|percent)/;
  const cuts = [];

  beforeAll(async () => {
    for (const { name, text } of filings.filter(({ isEarnings }) => isEarnings)) {
      // The admission goes in late, where keeping the head would lose it.
      const lines = text.split('\n');
      const late = lines.findLastIndex((line) =>
        /^(?:about |.{0,40}forward.looking statements?:?$)/i.test(line),
      );
      lines.splice(late < 0 ? lines.length : late, 0, RISK);
      const fitted = await fitToBudget(lines.join('\n'), budget, 'priority', async (part) =>
        estimateTokens(part),
      );
      expect(estimateTokens(fitted.text)).toBeLessThanOrEqual(budget);
      const release = lines.slice(lines.findIndex((line) => /^Exhibit 99/.test(line)) + 1);
      if (fitted.cut.removed.length > 0) cuts.push({ name, release, kept: fitted.text });
    }
  });

  function shareKept(what, partsOf) {
    const parts = cuts.flatMap(({ name, release, kept }) =>
      partsOf(release).map((part) => ({ name, part, kept })),
    );
    const lost = parts.flatMap(({ name, part, kept }) => (kept.includes(part) ? [] : `${name}: ${part}`));
    return 1 - faultRate(`${what} cut at ${budget}`, parts.length, lost);
  }

  const aroundAmount = (line) =>
    /[^.]{0,30}(?:\$ ?\d|\d ?(?:%|percent))[^.]{0,10}/.exec(line)?.[0].trim() ?? [];

  test('keeps the headline results', () => {
    const isResult = (line) => /revenue|sales|earnings|net income|EPS/i.test(line) && AMOUNT.test(line);
    expect(
      shareKept('headline results', (release) => release.filter(isResult).slice(0, 2).flatMap(aroundAmount)),
    ).toBeGreaterThanOrEqual(bar.headline);
  });

  test('keeps the outlook and its table', () => {
    const outlookOf = (release) => {
      const start = release.findIndex(
        (line, at) => at > 8 && /^[\w ]{0,30}(?:outlook|guidance)[\w ]{0,25}:?$/i.test(line),
      );
      const below = start < 0 ? [] : release.slice(start + 1, start + 11);
      const end = below.findIndex(
        (line) => /highlights|results|call|webcast|about |dividend|review/i.test(line) && line.length < 60,
      );
      return below.slice(0, end < 0 ? undefined : end).flatMap(aroundAmount);
    };
    expect(shareKept('outlook lines', outlookOf)).toBeGreaterThanOrEqual(bar.outlook);
  });

  test("keeps a risk that is the firm's own", () => {
    expect(shareKept('planted risks', () => [RISK])).toBeGreaterThanOrEqual(bar.risk);
  });

  test('drops the safe harbour', () => {
    const legal = cuts.filter(({ kept }) => /litigation reform act|undue reliance/i.test(kept));
    expect(
      faultRate(
        `safe harbours kept at ${budget}`,
        cuts.length,
        legal.map(({ name }) => name),
      ),
    ).toBeLessThanOrEqual(bar.boilerplate);
  });
});
