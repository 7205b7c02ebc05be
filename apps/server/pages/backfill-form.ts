import prettyBytes from 'pretty-bytes';
import type { z } from 'zod';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import { OwnQuestion } from '../../operations/runs/own-question.ts';
import { Backfill, Uploaded } from '../routes/submissions.ts';
import { type FieldLook, schemaField } from './form-fields.ts';
import { OUTCOME } from './frame.ts';
import { field, select } from './parts.ts';

export type Source = 'edgar' | 'files';

export const UPLOAD_BYTES = 50_000_000;

const SHAPE = { ...Backfill.shape, ...Uploaded.shape };
const FROM_THE_FILE = 'As the file shows';

/** In the order given. */
function fields(looks: { [Name in keyof typeof SHAPE]?: FieldLook }): Markup[] {
  return Object.entries(looks).map(([name, look]) =>
    schemaField(name, SHAPE[name as keyof typeof SHAPE] as z.ZodType, look),
  );
}

function fileField(name: string, label: string, hint: Content, attributes: Content = null): Markup {
  return field(
    name,
    label,
    html`<input id="${name}" name="${name}" type="file" class="long" multiple ${attributes}>`,
    hint,
  );
}

function fold(title: string, content: Content): Markup {
  return html`<details class="fold"><summary>${title}</summary><div class="order">${content}</div></details>`;
}

export function backfillForm(source: Source): Markup {
  const tab = (own: Source, text: string): Markup =>
    html`<a href="/backfills/new?source=${own}"${own === source && html` aria-current="true"`}>${text}</a>`;
  return html`<div class="narrow"><div class="heading"><div><h1>New backfill</h1>
<p class="faint">You see an estimate first. Nothing is scored until you start it.</p></div></div>
<nav class="tabs" aria-label="Source">${tab('edgar', 'Filings from EDGAR')}${tab('files', 'Your own files')}</nav>
<form id="order" class="card order" method="post" action="/backfills/${source}">
${source === 'edgar' ? edgarFields() : fileFields()}
${fields({
  name: { empty: 'Optional', hint: 'Letters, digits, dots and dashes.', attributes: html`maxlength="64"` },
  windows: {
    empty: 'None',
    hint: 'Trading days to sum abnormal returns over, as in 0:1, 2:20. They give the drift plot.',
  },
})}
<div class="folds">
${fold('Ask a question of your own', questionFields())}
${fold('Choose the returns', returnFields(source))}
${source === 'files' && fold('Say how your tables are written', readingFields())}
${fold(
  'Limit the cost',
  fields({
    max_cost: { label: 'Cost limit in dollars', empty: 'None' },
    batch: { label: 'Model calls', empty: 'At once', choices: { true: 'In batches' } },
  }),
)}
</div>
<div class="actions"><button class="primary">Estimate</button></div>
</form>
${OUTCOME}</div>`;
}

function edgarFields(): Content {
  const forms = ['8-K', '6-K', '8-K 6-K'].map((form): [string, string] => [form, form.replace(' ', ' and ')]);
  return [
    field(
      'firms',
      'Tickers',
      html`<input id="firms" name="firms" required class="long" autocapitalize="characters" spellcheck="false">`,
      'Such as AAPL, MSFT. For a delisted or renamed firm, give its CIK.',
    ),
    fields({ from: { label: 'Filed from', attributes: html`required` }, to: { label: 'Filed until' } }),
    field('forms', 'Forms', select('forms', forms)),
    fields({ items: { empty: 'All' }, sample: { label: 'Pilot size', empty: 'No pilot' } }),
    html`<div class="gap"></div>`,
  ];
}

function fileFields(): Content {
  return [
    fileField(
      'files',
      'Files',
      html`Whole EDGAR submissions, or tables (CSV, JSON Lines, xlsx, Parquet) with <code>ticker</code>, <code>released_at</code> and <code>text</code>, and perhaps <code>return</code>. All uploads together may have ${prettyBytes(UPLOAD_BYTES)}.`,
      html`required`,
    ),
    fileField(
      'prices',
      'Prices',
      html`Optional. Daily prices with <code>ticker</code>, <code>date</code> and an adjusted close, or one file for each ticker. For windows, include the benchmark, which is SPY unless you name another.`,
    ),
  ];
}

function questionFields(): Content {
  const { text, name, labels, reads } = OwnQuestion.shape;
  const example = 'How large a part do shortages, suppliers and freight play?';
  const parts = {
    cut: 'What the other agents read',
    whole: 'The whole text',
    remarks: "A call's remarks",
    questions: "A call's questions",
    answers: "A call's answers",
  };
  return [
    field(
      'question_text',
      'Question',
      html`<textarea id="question_text" name="question_text" class="long" rows="3" placeholder="${example}"></textarea>`,
      text.description,
    ),
    schemaField('question_labels', labels, {
      label: 'Its answers',
      empty: 'negative, neutral, positive',
      attributes: html`class="long"`,
    }),
    schemaField('question_name', name, { label: 'Call it', empty: 'question' }),
    schemaField('question_reads', reads, { label: 'It reads', empty: parts.cut, choices: parts }),
  ];
}

function returnFields(source: Source): Content {
  const targets = {
    reaction: 'To the first close after the release',
    following: 'The day after that',
    tradable: 'From the first price that you could trade at',
    car_2_20: 'The abnormal return of days 2 to 20',
  };
  const models = {
    benchmark: "The benchmark's return",
    'market-model': 'The market model',
    factors: 'Factors',
  };
  return [
    fields({
      target: {
        label: 'Return to predict',
        empty: "The server's choice",
        choices: targets,
        hint: 'reaction, following, tradable, or a window such as car_2_20.',
      },
      abnormal: {
        empty: models.benchmark,
        choices: models,
        hint: "What a day's return is measured against.",
      },
    }),
    source === 'files' && fields({ benchmark: { empty: 'SPY', hint: 'A ticker among the prices.' } }),
    fileField('factors', 'Factors', "Ken French's daily factors, zipped or not, to measure returns against."),
  ];
}

function readingFields(): Content {
  return fields({
    encoding: {
      empty: 'utf-8',
      choices: {
        'windows-1252': "Excel's plain CSV on Windows",
        macintosh: "Excel's plain CSV on older Macs",
      },
      hint: "Excel's plain CSV is usually windows-1252.",
    },
    date_order: {
      empty: FROM_THE_FILE,
      choices: { mdy: 'mdy: month first', dmy: 'dmy: day first', ymd: 'ymd: year first' },
    },
    decimal: { empty: FROM_THE_FILE },
    time_zone: {
      empty: 'America/New_York',
      choices: { UTC: '', 'Europe/London': '' },
      hint: 'The zone of times that name none.',
    },
    ticker: {},
    released_at: { empty: 'Such as 2024-05-02 16:05' },
    column: { hint: 'What your tables call a column, as in text=body. Put commas between several.' },
    price_column: { hint: 'The same for the prices, as in close=Last.' },
  });
}
