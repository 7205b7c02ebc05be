import prettyBytes from 'pretty-bytes';
import type { z } from 'zod';
import { recordOf } from '../../../core/collections.ts';
import { TARGETS, type Target } from '../../../core/market/target.ts';
import { targetMeaning } from '../../../core/report/names.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import { DEFAULT_BENCHMARK } from '../../../workers/price-files/price-settings.ts';
import { OwnQuestion } from '../../operations/runs/own-question.ts';
import { Backfill, Uploaded } from '../routes/submissions.ts';
import { type FieldLook, schemaField } from './form-fields.ts';
import { FEEDBACK } from './frame.ts';
import { field, select } from './parts.ts';

export type FormKind = 'edgar' | 'files';

export const UPLOAD_BYTES = 50_000_000;

const SHAPE = { ...Backfill.shape, ...Uploaded.shape };
const FROM_THE_FILE = 'As the file shows';
const FILES_HINT = html`Whole EDGAR submissions, or tables (CSV, JSON Lines, xlsx, Parquet) with <code>ticker</code>, <code>released_at</code> and <code>text</code>, and perhaps <code>return</code>. All uploads together may have ${prettyBytes(UPLOAD_BYTES)}.`;
const PRICES_HINT = html`Optional. Daily prices with <code>ticker</code>, <code>date</code> and an adjusted close, or one file for each ticker. Include ${DEFAULT_BENCHMARK}, or your own benchmark.`;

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

/** `usual` is the return that is predicted unless the form names one. */
export function backfillForm(source: FormKind, usual: Target): Markup {
  const tab = (own: FormKind, text: string): Markup =>
    html`<a href="/backfills/new?source=${own}"${own === source && html` aria-current="true"`}>${text}</a>`;
  const isEdgar = source === 'edgar';
  return html`<nav aria-label="Source">${tab('edgar', 'Filings from EDGAR')}${tab('files', 'Your own files')}</nav>
<form id="order" class="card order" method="post" action="/backfills/${source}">
${isEdgar ? edgarFields() : fileField('files', 'Files', FILES_HINT, html`required`)}
${fileField('prices', 'Prices', PRICES_HINT)}
${fields({
  name: {
    empty: 'Optional',
    hint: 'What to call this run, in letters, digits, dots and dashes.',
    attributes: html`maxlength="64"`,
  },
  windows: {
    empty: 'None',
    hint: 'Event windows in trading days, such as 0:1, 2:20. They add abnormal returns and the drift plot.',
  },
})}
<div class="folds">
${fold('Ask a question of your own', questionFields())}
${fold('Choose the returns', returnFields(usual))}
${fold('Say how your tables are written', [priceReadingFields(), !isEdgar && textReadingFields()])}
${fold('Limit the cost', costFields())}
</div>
<div class="actions"><button class="primary">Estimate</button></div>
</form>
${FEEDBACK}`;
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
    fields({
      from: { label: 'Filed from', hint: '', attributes: html`required` },
      to: { label: 'Filed until', hint: 'Leave it empty for today.' },
    }),
    field('forms', 'Forms', select('forms', forms)),
    fields({
      items: { empty: 'All' },
      sample: {
        label: 'Pilot size',
        empty: 'All filings',
        hint: 'Score only this many, spread over the period.',
      },
    }),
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
      hint: 'From low to high, such as absent, passing, central. Leave this empty, and the question votes like the other agents.',
      attributes: html`class="long"`,
    }),
    schemaField('question_name', name, { label: 'Call it', empty: 'question' }),
    schemaField('question_reads', reads, { label: 'It reads', empty: parts.cut, choices: parts }),
  ];
}

function returnFields(usual: Target): Content {
  const suggested: Target[] = [...TARGETS, 'car_2_20'];
  return [
    fields({
      target: {
        label: 'Return to predict',
        empty: usual,
        choices: recordOf(suggested, targetMeaning),
        hint: suggested.map((target) => html`<b>${target}</b> is ${targetMeaning(target)}.<br>`),
        attributes: html`class="long"`,
      },
      abnormal: {
        label: 'Abnormal returns against',
        empty: 'The benchmark, or any factors below',
        choices: { benchmark: 'The benchmark', 'market-model': 'The market model', factors: 'Factors' },
        hint: '',
      },
      benchmark: { empty: DEFAULT_BENCHMARK, hint: 'A ticker among the prices.' },
    }),
    fileField('factors', 'Factors', "Optional. Ken French's daily factors, zipped or not."),
  ];
}

function priceReadingFields(): Content {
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
    price_column: { hint: 'What your prices call a column, as in close=Last. Put commas between several.' },
  });
}

function textReadingFields(): Content {
  return fields({
    column: { hint: 'The same for your disclosures, as in text=body.' },
    time_zone: {
      empty: 'America/New_York',
      choices: { UTC: '', 'Europe/London': '' },
      hint: 'The zone of times that name none.',
    },
    ticker: {},
    released_at: { empty: 'Such as 2024-05-02 16:05' },
  });
}

function costFields(): Content {
  return fields({
    max_cost: {
      label: 'Cost limit in dollars',
      empty: 'None',
      hint: 'The run pauses before it would spend more.',
    },
    batch: {
      label: 'Model calls',
      empty: 'At once',
      choices: { true: 'In batches' },
      hint: 'Batches cost half as much, where the provider has them, and may take a day.',
    },
  });
}
