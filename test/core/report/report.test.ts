import { createHash } from 'node:crypto';
import { DomUtils, parseDocument } from 'htmlparser2';
import { describe, expect, test } from 'vitest';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { PAPER_AGENTS, panelOf } from '../../../core/panel/panel.ts';
import { renderReport } from '../../../core/report/page/report.ts';
import { renderSummary, renderTables } from '../../../core/report/terminal.ts';
import { panel, runFacts, scoredRow, simulatedRows } from '../../support/judged-rows.ts';
import { simulatedAgents } from '../../support/simulated-agents.ts';

const reportOf = (rows, facts = runFacts()) =>
  parseDocument(renderReport({ facts, rows, study: evaluate(rows) }));
const elements = (page, name) => DomUtils.getElementsByTagName(name, page);
const textOf = (page, name) => elements(page, name).map(DomUtils.textContent);

describe('the summary', () => {
  test('accounts for every row', () => {
    const judgments = panel('+0-');
    judgments.guidance.confidenceSource = 'violation';
    judgments.risk.confidenceSource = 'stated';
    const rows = [
      scoredRow(0, judgments, 0.01, { flags: ['date_only'], tokensCut: 50 }),
      scoredRow(1, panel('+++'), null),
      scoredRow(2, panel('+++'), -0.01),
    ];
    const unscored = [
      ...[2, 3, 4, 5].map((line) => ({
        id: null,
        origin: `a.csv:${line}`,
        state: 'excluded',
        problem: 'no text',
      })),
      { id: 'w', origin: 'b.txt', state: 'waiting', problem: 'the key\nwas refused' },
    ];
    const facts = runFacts({
      unscored,
      incomplete: 'it was stopped.',
      finbert: { missing: 'it was turned off.' },
    });
    expect(renderSummary(facts, rows).split('\n')).toEqual([
      '8 rows found = 3 scored + 1 waiting + 0 failed + 0 cancelled + 4 excluded.',
      '  1 waiting: the key was refused (b.txt)',
      '  4 excluded: no text (a.csv:2, a.csv:3, a.csv:4 and 1 more)',
      '3 scored = 2 with a reaction return + 1 without.',
      '  1 without: no prices for the ticker',
      expect.stringMatching(/^Rows that have a date but no time.*: 1\.$/),
      '9 judgments, of which 1 had no usable reply.',
      expect.stringMatching(/^ {2}7 .* from log-probabilities/),
      expect.stringMatching(/^ {2}1 .* that the model stated/),
      expect.stringMatching(/^ {2}1 counted as neutral with confidence 0/),
      'Cut to the budget of 2,048 tokens: 1 of 3 texts. The agents read 300 of all 350 tokens.',
      'There is no FinBERT baseline: it was turned off.',
      expect.stringMatching(
        /each prediction is their vote by confidence.* at least 30 rows .* there are 2\.$/,
      ),
      'These results are incomplete: it was stopped.',
    ]);
  });

  test('stays short when every row has a reason of its own', () => {
    const unscored = Array.from({ length: 500 }, (_, at) => ({
      origin: 'a',
      state: 'failed',
      problem: `no ${at}`,
    }));
    const lines = renderSummary(runFacts({ unscored }), []).split('\n');
    expect(lines).toHaveLength(7);
    expect(lines.at(-1)).toContain('495 more failed');
  });

  test('asks for prices when there are none, and is silent on the vote when a model was trained', () => {
    expect(renderSummary(runFacts({ hasPrices: false }), [scoredRow(0, panel('+++'), null)])).toContain(
      '--prices',
    );
    expect(renderSummary(runFacts(), simulatedRows(60))).not.toContain('confidence vote');
  });
});

describe('the report', () => {
  const rows = simulatedRows(150);

  test('opens with the verdict, what bears on it, and the notices', () => {
    const page = reportOf(rows, runFacts({ notices: ['All is fictional.'], incomplete: 'it was stopped.' }));
    expect(textOf(page, 'p').slice(0, 6)).toEqual([
      expect.stringMatching(/^No verdict\. 30 test rows are too few to conclude from/),
      expect.stringContaining('chosen on the development rows'),
      expect.stringContaining('--model-released'),
      expect.stringContaining('without a return: 0 of 150'),
      'All is fictional.',
      'These results are incomplete: it was stopped.',
    ]);
  });

  test('draws five charts, with no style of their own and no missing number', () => {
    const page = reportOf(simulatedAgents({ n: 600, perDay: 5 }));
    expect(elements(page, 'svg')).toHaveLength(5);
    expect(elements(page, 'style')).toHaveLength(1);
    expect(DomUtils.getOuterHTML(page)).not.toMatch(/NaN|undefined|style=/);
  });

  test('lists the departures that this run has, and warns when much text was cut', () => {
    const departures = (page) => DomUtils.textContent(DomUtils.getElementById('departures', page));
    const cut = reportOf(rows.map((row) => ({ ...row, tokensCut: 300 })));
    expect(departures(cut)).toMatch(/ran on maker\/small-model.*int8.*part of 150 texts.*reaction return/s);
    expect(textOf(cut, 'p')).toContainEqual(expect.stringContaining('did not see 75% of the text'));
    const whole = reportOf(rows, runFacts({ target: 'following' }));
    expect(departures(whole)).not.toMatch(/only part|The target/);
    expect(textOf(whole, 'body')[0]).not.toContain('did not see');
  });

  test("shows the evaluation's figures, as the terminal does", () => {
    const { evaluation } = evaluate(rows);
    const { accuracy, macro_f1, balanced_accuracy } = evaluation.methods.aggregator;
    const cells = ['Aggregator', ...[accuracy, macro_f1, balanced_accuracy].map((value) => value.toFixed(3))];
    expect(textOf(reportOf(rows), 'tr')).toContain(cells.join(''));
    expect(renderTables(evaluation)).toMatch(new RegExp(cells.join('[ │]+')));
  });

  test('lists the latest ten predictions, each with three rationales', () => {
    const cards = textOf(DomUtils.getElementById('predictions', reportOf(rows)), 'article');
    expect(cards).toHaveLength(10);
    expect(cards[0]).toMatch(/row-149.*test row.*performance view.*guidance view.*risk view/s);
    const few = textOf(reportOf(rows.slice(0, 40)), 'article');
    expect(few.at(-1)).toMatch(/row-30.*development row, not a forecast/s);
  });

  test('calls only a real FinBERT by that name', () => {
    const named = (name) => runFacts({ finbert: { model: { ...runFacts().finbert.model, name } } });
    expect(textOf(reportOf(rows, named('ProsusAI/finbert')), 'th')).toContain('FinBERT');
    const other = named('maker/tone');
    for (const text of [
      textOf(reportOf(rows, other), 'body')[0],
      renderTables(evaluate(rows).evaluation, other),
    ]) {
      expect(text).toContain('Tone baseline (maker/tone)');
      expect(text).not.toContain('FinBERT');
    }
  });

  test('warns of an agent that nearly always gives one label, and of no other', () => {
    const gloomy = rows.map((row, at) =>
      at < 140 ? { ...row, judgments: { ...row.judgments, risk: panel('---').risk } } : row,
    );
    expect(textOf(reportOf(gloomy), 'p').filter((text) => text.includes('agent said'))).toEqual([
      expect.stringContaining('The risk agent said "negative"'),
    ]);
  });

  test('is whole with no rows at all', () => {
    const [text] = textOf(reportOf([]), 'body');
    expect(text).toContain('0 rows found');
    expect(text).not.toMatch(/NaN|undefined|null/);
  });

  test('allows its own style sheet and nothing else', () => {
    const page = reportOf(rows);
    const hash = createHash('sha256').update(textOf(page, 'style')[0]).digest('base64');
    const policy = elements(page, 'meta').find((meta) => meta.attribs['http-equiv']).attribs.content;
    expect(policy).toContain(`default-src 'none'; style-src 'sha256-${hash}';`);
    expect(elements(page, 'a').map((link) => link.attribs.href[0])).toEqual(['#']);
  });
});

test("users' and models' text stays text in the page and on the terminal", () => {
  const outputsWith = (text) => {
    const model = { name: text, revision: text, server: 'other', precision: text };
    const { setup } = runFacts();
    const facts = runFacts({
      setup: {
        ...setup,
        agents: panelOf(PAPER_AGENTS, () => ({
          ...setup.agents.risk,
          model,
          prompt: { before: text, after: text },
        })),
      },
      finbert: { model },
      unscored: [{ id: text, origin: text, state: 'failed', problem: text }],
      incomplete: text,
      notices: [text],
    });
    const rows = simulatedRows(40).map((row, at) => ({
      ...row,
      id: `${at} ${text}`,
      ticker: text,
      judgments: panelOf(PAPER_AGENTS, (agent) => ({ ...row.judgments[agent], rationale: text })),
    }));
    return {
      page: reportOf(rows, facts),
      terminal: renderSummary(facts, rows) + renderTables(evaluate(rows).evaluation, facts),
    };
  };
  const shape = (page) =>
    DomUtils.findAll(() => true, page.children).map((it) => [it.name, Object.keys(it.attribs)]);

  const markup = `</pre>"'><script>alert(1)</script> &amp; $& =HYPERLINK("x") <|im_end|>`;
  const { page, terminal } = outputsWith(`${markup}\0\u001b[2J`);
  expect(shape(page)).toEqual(shape(outputsWith('plain').page));
  expect(textOf(page, 'article')[0]).toContain(markup);
  for (const control of ['\0', '\u001b']) expect(terminal + textOf(page, 'body')).not.toContain(control);
});

test('a card shows its own row where ids recur, and a live row as it was predicted', () => {
  const rows = simulatedRows(300).map((row, at) => ({ ...row, id: 'same', ticker: `T${at}` }));
  const study = evaluate(rows);
  const upFor = (intercept) => ({ ...study.aggregator, intercept, terms: [study.aggregator.terms[0]] });
  rows[299].served = { aggregator: upFor(30), sample: 'live', madeAt: new Date(0) };
  const cards = textOf(parseDocument(renderReport({ facts: runFacts(), rows, study })), 'article');
  const [example] = study.evaluation.patterns.beat_weak_guidance.examples;
  const { ticker } = rows.findLast((row) => row.return === example.return);
  expect(cards[0]).toContain(`${ticker} `);
  expect(cards.find((card) => card.includes('P(up)'))).toMatch(/T299 .*P\(up\) 1\.000.*as predicted live/s);
});
