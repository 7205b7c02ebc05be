import { Router } from 'express';
import { InputError } from '../../../core/errors.ts';
import { counted } from '../../../core/report/numbers.ts';
import { wordsOf } from '../../../core/setting.ts';
import { PROFILES } from '../../../core/setup.ts';
import type { Choices, Intake } from '../../operations/runs/intake.ts';
import type { ServerSettings } from '../../runtime/settings/services.ts';
import { runPath } from '../paths.ts';
import { Backfill, choicesOf, Uploaded } from '../routes/submissions.ts';
import { backfillForm, UPLOAD_BYTES } from './backfill-form.ts';
import { estimateCard } from './estimate-card.ts';
import { commaList, typedValues } from './form-fields.ts';
import { sendFeedback, sendPage } from './frame.ts';
import { type Form, formOf, readForm } from './request-values.ts';

const MOST_FILES = 1000;

export function newBackfillPage(intake: Intake, settings: ServerSettings): Router {
  return Router()
    .get('/backfills/new', (request, response) => {
      const source = request.query.source === 'files' ? 'files' : 'edgar';
      sendPage(response, {
        title: 'New backfill',
        section: 'Backfills',
        lead: 'Choose what to score. You will see an estimate before anything is spent.',
        body: backfillForm(source, settings.target ?? PROFILES[settings.profile].target),
      });
    })
    .post('/backfills/edgar', readForm(UPLOAD_BYTES), async (request, response) => {
      const form = await formOf(request);
      const choices = { ...(await commonChoices(form)), ...filingChoices(form.values) };
      if (form.values.start) response.redirect(303, runPath((await intake.submitFilings(choices)).name));
      else sendFeedback(response, estimateCard(await intake.estimateFilings(choices), choices));
    })
    .post('/backfills/files', readForm(UPLOAD_BYTES), async (request, response) => {
      const form = await formOf(request);
      const [choices, posted] = [await commonChoices(form), { uploads: await form.uploads('files') }];
      if (posted.uploads.length === 0 || posted.uploads.length > MOST_FILES)
        throw new InputError(`choose from 1 to ${counted(MOST_FILES, 'file')}.`);
      if (form.values.start)
        response.redirect(303, runPath((await intake.submitPosted(posted, choices, false)).run.name));
      else sendFeedback(response, estimateCard(await intake.estimatePosted(posted, choices), choices));
    });
}

async function commonChoices({ values, uploads }: Form): Promise<Choices> {
  const { question_text: text, question_name: name, question_labels: labels, question_reads: reads } = values;
  const question = (text ?? name ?? labels ?? reads) && {
    text,
    name,
    labels: labels && commaList(labels),
    reads,
  };
  const body = Uploaded.parse({ ...typedValues(values, Uploaded.shape), question });
  return { ...choicesOf(body), prices: await uploads('prices'), factors: await uploads('factors') };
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
    }),
  );
}
