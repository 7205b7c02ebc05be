import { describe, expect, test } from 'vitest';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { cleanFiling, paragraphs, table } from './filings.ts';

// A report is a list of blocks: a text is a paragraph, and a list of rows is a table.
const coverOf = (form) => [
  'UNITED STATES SECURITIES AND EXCHANGE COMMISSION',
  `FORM ${form}`,
  'Tarnwick Pumps, Inc.',
  '(Exact name of registrant as specified in its charter)',
  'Indicate by check mark whether the registrant has sent in all the reports that were due from it this year.',
  'For this purpose alone, every director and officer of the firm has been counted as one of its insiders.',
  'On April 30, 2024, there were 41,200,000 shares of the common stock of the registrant outstanding.',
  'Parts of the proxy statement for the coming annual meeting are incorporated by reference into Part III.',
];
const SIGNATURES = [
  'SIGNATURES',
  'Pursuant to the requirements of Section 13 or 15(d) of the Securities Exchange Act of 1934, the registrant has duly caused this report to be signed.',
  'By: /s/ Ida Brennock',
  'Each person who signs below appoints Ida Brennock as attorney-in-fact, with the power to sign any amendment.',
  [
    ['Signature', 'Title', 'Date'],
    ['/s/ Olaf Quill', 'Director', 'May 2, 2024'],
  ],
];
const CERTIFICATION = [
  'CERTIFICATIONS',
  'I, Ida Brennock, certify that:',
  '1. I have read this quarterly report of Tarnwick Pumps, Inc.;',
  'b) any fraud, large or small, by managers or by others who have a part in the internal controls.',
];
const EXHIBITS = [
  [
    ['10.1', 'Loan agreement with Harbour Bank'],
    ['31.1', 'Certification of the chief executive'],
  ],
];
const STATEMENTS = [
  [
    ['Net sales', '$1,204', '$1,390'],
    ['Loss per share', '$(0.31)', '$0.12'],
  ],
];
const DISCUSSION = 'Management’s Discussion and Analysis';
const NEWS = 'Net sales fell 13% because our largest customer moved its orders to a rival in the spring.';

const html = (blocks) =>
  blocks.map((block) => (Array.isArray(block) ? table(...block) : paragraphs(block))).join('');
const linesOf = (blocks, between = ' | ') =>
  blocks.flatMap((block) => (Array.isArray(block) ? block.map((row) => row.join(between)) : block));
const typewritten = (blocks) =>
  blocks
    .map((block) =>
      Array.isArray(block) ? linesOf([block], '      ').join('\n') : block.replace(/(.{60,72}) /g, '$1\n'),
    )
    .join('\n\n');

const QUARTER = [
  'Item 1. Financial Statements',
  ...STATEMENTS,
  `Item 2. ${DISCUSSION}`,
  NEWS,
  'PART II. OTHER INFORMATION',
  'Item 1. Legal Proceedings',
  'None.',
  'Item 1A. Risk Factors',
  'Nothing has changed.',
];
const QUARTER_CONTENTS = [
  'INDEX',
  'PART I. FINANCIAL INFORMATION',
  [
    ['Item 1.', 'Financial Statements', '3'],
    ['Statements of Operations', '3'],
    ['Item 2.', DISCUSSION, '9'],
    ['PART II. OTHER INFORMATION'],
    ['Item 1.', 'Legal Proceedings', '14'],
    ['Item 6.', 'Exhibits', '15'],
    ['Signatures', '16'],
  ],
];
const YEAR = ['Item 1. Business', 'We make pumps.', `Item 7. ${DISCUSSION}`, NEWS];
const YEAR_CONTENTS = [
  'PART I',
  'Item 1. Business',
  `Item 7. ${DISCUSSION}`,
  'Item 15. Exhibits',
  'Signatures',
];
const PREAMBLE =
  'This year we have restated two earlier quarters, for the reasons that are set out in note 2.';
const OPINION = [
  'Report of Independent Auditors',
  'The losses of the last three years raise substantial doubt that the firm can go on as a going concern.',
  ...STATEMENTS,
];

describe.each([
  ['in a submission', (form, blocks) => cleanFiling([form, html(blocks)], ['EX-31.1', html(CERTIFICATION)])],
  ['typewritten in a submission', (form, blocks) => cleanFiling([form, typewritten(blocks)])],
  ['as a page', (_, blocks) => cleanSource({ format: 'html', body: html(blocks) })],
  ['as wrapped text', (_, blocks) => cleanSource({ format: 'text', body: typewritten(blocks) })],
  ['as text', (_, blocks) => cleanSource({ format: 'text', body: linesOf(blocks).join('\n') })],
])('a report %s keeps only what it reports', (_, clean) => {
  test.each([
    [
      '10-Q',
      'contents',
      [...QUARTER_CONTENTS, ...QUARTER, 'Item 6. Exhibits', ...EXHIBITS, ...SIGNATURES],
      QUARTER,
    ],
    [
      '10-Q',
      'a note after its contents',
      [...QUARTER_CONTENTS, PREAMBLE, ...QUARTER],
      [PREAMBLE, ...QUARTER],
    ],
    ['10-Q', 'certifications, and no contents', [...QUARTER, ...SIGNATURES, ...CERTIFICATION], QUARTER],
    ['10-K', 'contents without pages', [...YEAR_CONTENTS, ...YEAR, ...SIGNATURES], YEAR],
    ['10-K', 'a note before its contents', [PREAMBLE, ...YEAR_CONTENTS, ...YEAR], [PREAMBLE, ...YEAR]],
    ['10-K', 'statements below the signatures', [...YEAR, ...SIGNATURES, ...OPINION], [...YEAR, ...OPINION]],
    [
      '10-K405',
      'statements among the exhibits',
      [
        ...YEAR,
        'Item 14. Exhibits and Financial Statement Schedules',
        ...OPINION,
        'EXHIBIT INDEX',
        ...EXHIBITS,
      ],
      [...YEAR, ...OPINION],
    ],
  ])('%s with %s', (form, _, blocks, kept) => {
    const { text, flags } = clean(form, [...coverOf(form), ...blocks]);
    expect(text.split('\n')).toEqual(linesOf(kept));
    expect(flags).toEqual([]);
  });
});

describe('a budget', () => {
  const many = (wording) => Array.from({ length: 60 }, (_, number) => wording(number + 2));
  const BEFORE = [
    'Item 1. Business',
    ...many((n) => `Our line of pumps number ${n} makes ${n}% of our revenue, and is sold to mines.`),
    'Item 1A. Risk Factors',
    'Risks of Our Trade',
    ...many((n) => `A lawsuit over pump ${n} could lower our revenue by ${n}% and harm our outlook.`),
    'Item 3. Legal Proceedings',
    'In March a jury returned a verdict against us in the lawsuit over the Harbour flood.',
  ];
  const REVIEW = [
    NEWS,
    'Reconciliation of Adjusted Earnings',
    ...STATEMENTS,
    'Liquidity',
    'We borrowed the last $40 million of our credit line in December.',
    'Critical Accounting Estimates',
    ...many((n) => `We book revenue from pump ${n} when it ships, less ${n}% for returns.`),
  ];
  const NOTES = [
    'Notes to Consolidated Financial Statements',
    ...many((n) => `Revenue of unit ${n} was $${n} million.`),
  ];
  const CONTROLS = [
    'Item 9A. Controls and Procedures',
    'We found a material weakness in how we count our stock.',
  ];
  const opening = [...coverOf('10-K'), ...BEFORE, `Item 7. ${DISCUSSION}`];

  test.each([
    [
      'its item',
      [['10-K', html([...opening, ...REVIEW, 'Item 8. Financial Statements', ...NOTES, ...CONTROLS])]],
    ],
    [
      'the annual report to holders',
      [
        ['10-K', html([...opening, 'See Exhibit 13.', ...CONTROLS])],
        ['EX-13', html([...NOTES, DISCUSSION, ...REVIEW])],
      ],
    ],
  ])("keeps management's discussion from %s, and grave events from anywhere", async (_, documents) => {
    const count = async (text) => estimateTokens(text);
    const { text } = await fitToBudget(cleanFiling(...documents).text, 300, 'priority', count);
    for (const kept of [NEWS, 'last $40 million', 'Harbour flood', 'material weakness'])
      expect(text).toContain(kept);
    expect(text).not.toMatch(/could lower|when it ships/);
  });
});

test('the contents go with their column names, where those share a row with the first part', () => {
  const news = ['Item 1. Financial Statements', 'Sales of pumps fell by a fifth in the quarter.'];
  const contents = [
    'INDEX',
    'PART I. FINANCIAL INFORMATION | Page',
    `${news[0]} | 3`,
    'Item 6. Exhibits | 9',
  ];
  const body = [...coverOf('10-Q'), ...contents, ...news].join('\n');
  expect(cleanSource({ format: 'text', body }).text.split('\n')).toEqual(news);
});
