import { Router } from 'express';
import { InputError } from '../../../core/errors.ts';
import { counted } from '../../../core/report/numbers.ts';
import { html } from '../../../core/report/page/html.ts';
import { wordsOf } from '../../../core/setting.ts';
import type { Choices, Intake } from '../../operations/runs/intake.ts';
import { runPath } from '../paths.ts';
import { Backfill, choicesOf, Uploaded } from '../routes/submissions.ts';
import { backfillForm, UPLOAD_BYTES } from './backfill-form.ts';
import { estimateCard } from './estimate-card.ts';
import { commaList, typedValues } from './form-fields.ts';
import { formBody, formOf } from './form-values.ts';
import { sendOutcome, sendPage } from './frame.ts';
import { RUN_STYLE } from './run-parts.ts';

const MOST_FILES = 1000;

export function newBackfillPage(intake: Intake): Router {
  return Router()
    .get('/backfills/new', (request, response) => {
      const form = backfillForm(request.query.source === 'files' ? 'files' : 'edgar');
      const body = [RUN_STYLE, html`<script type="module" src="/static/new-backfill.js"></script>`, form];
      sendPage(response, { title: 'New backfill', section: 'Backfills', body });
    })
    .post('/backfills/edgar', formBody(UPLOAD_BYTES), async (request, response) => {
      const { values, uploads } = await formOf(request);
      const choices = { ...filingChoices(values), factors: await uploads('factors') };
      if (values.start) response.redirect(303, runPath((await intake.submitFilings(choices)).name));
      else sendOutcome(response, estimateCard(await intake.estimateFilings(choices), choices));
    })
    .post('/backfills/files', formBody(UPLOAD_BYTES), async (request, response) => {
      const { values, uploads } = await formOf(request);
      const body = Uploaded.parse({ ...typedValues(values, Uploaded.shape), question: questionIn(values) });
      const choices = {
        ...choicesOf(body),
        prices: await uploads('prices'),
        factors: await uploads('factors'),
      };
      const posted = { uploads: await uploads('files') };
      if (posted.uploads.length === 0 || posted.uploads.length > MOST_FILES)
        throw new InputError(`choose from 1 to ${counted(MOST_FILES, 'file')}.`);
      if (values.start)
        response.redirect(303, runPath((await intake.submitPosted(posted, choices, false)).run.name));
      else sendOutcome(response, estimateCard(await intake.estimatePosted(posted, choices), choices));
    });
}

/** They pass the checks of the API. A firm that is all digits is a CIK. */
function filingChoices(values: Record<string, string>): Choices {
  const [firms, isCik] = [wordsOf(values.firms ?? ''), (word: string): boolean => /^\d+$/.test(word)];
  const [ciks, tickers] = [firms.filter(isCik), firms.filter((word) => !isCik(word))];
  if (firms.length === 0) throw new InputError('give at least one ticker or CIK.');
  return choicesOf(
    Backfill.parse({
      ...typedValues(values, Backfill.shape),
      tickers: tickers.length > 0 ? tickers : undefined,
      ciks: ciks.length > 0 ? ciks.map(Number) : undefined,
      question: questionIn(values),
    }),
  );
}

function questionIn(values: Record<string, string>): object | undefined {
  const { question_text: text, question_name: name, question_labels: labels, question_reads: reads } = values;
  if (!(text ?? name ?? labels ?? reads)) return undefined;
  return { text, name, labels: labels && commaList(labels), reads };
}
