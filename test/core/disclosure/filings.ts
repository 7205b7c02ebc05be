import { cleanSource } from '../../../core/disclosure/clean.ts';
import { readSubmission } from '../../../core/disclosure/submission.ts';

export const HEADER = `<SEC-DOCUMENT>0099900001-24-000001.txt : 20240502
<SEC-HEADER>0099900001-24-000001.hdr.sgml : 20240502
<ACCEPTANCE-DATETIME>20240502162000
ACCESSION NUMBER:\t\t0099900001-24-000001
CONFORMED SUBMISSION TYPE:\t8-K
ITEM INFORMATION:\t\tResults of Operations and Financial Condition
ITEM INFORMATION:\t\tFinancial Statements and Exhibits
FILED AS OF DATE:\t\t20240503
FILER:
\tCOMPANY DATA:
\t\tCOMPANY CONFORMED NAME:\t\t\tTARNWICK PUMPS, INC.
\t\tCENTRAL INDEX KEY:\t\t\t0099900001
</SEC-HEADER>
`;

export const paragraphs = (...texts) => texts.map((text) => `<p>${text}</p>`).join('\n');
export const table = (...rows) =>
  `<table>${rows.map((cells) => `<tr>${cells.map((cell) => `<td>${cell}</td>`).join('')}</tr>`).join('')}</table>`;

export const COVER =
  paragraphs(
    'UNITED STATES SECURITIES AND EXCHANGE COMMISSION',
    'FORM 8-K',
    'Tarnwick Pumps, Inc.',
    '(Exact name of registrant as specified in its charter)',
  ) +
  table(
    ['Title of each class', 'Trading Symbol(s)', 'Name of each exchange on which registered'],
    ['Common Stock', 'TRNZZ', 'Nasdaq'],
    ['Warrants to buy Common Stock', 'TRNZW', 'Nasdaq'],
  ) +
  paragraphs(
    'Indicate by check mark whether the registrant is an emerging growth company as defined in Rule 405.',
    'Emerging growth company &#9744;',
  );

export const SIGNATURE = paragraphs(
  'SIGNATURES',
  'Pursuant to the requirements of the Securities Exchange Act of 1934, the registrant has duly caused this report to be signed on its behalf.',
  'Tarnwick Pumps, Inc.',
  'By: /s/ General Counsel',
);

/** A submission of `[type, content]` documents. */
export function submission(...documents) {
  const parts = documents.map(
    ([type, content], index) =>
      `<DOCUMENT>\n<TYPE>${type}\n<SEQUENCE>${index + 1}\n<TEXT>\n${content}\n</TEXT>\n</DOCUMENT>\n`,
  );
  return `${HEADER}${parts.join('')}</SEC-DOCUMENT>\n`;
}

export const cleanFiling = (...documents) =>
  cleanSource(readSubmission(Buffer.from(submission(...documents))).source);
export const cleanHtml = (body) => cleanSource({ format: 'html', body }).text;
