import { cleanSource } from '../../../core/disclosure/clean.ts';
import type { Disclosure } from '../../../core/disclosure/disclosure.ts';
import { proseSentences } from '../../../core/disclosure/sentences.ts';
import { InputError } from '../../../core/errors.ts';
import type { Dictionary } from '../../../core/evaluation/dictionary.ts';
import type { InputSettings, ReadSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import { readDisclosures } from '../../../workers/disclosure-files/read-disclosures.ts';
import type { ModelHost } from '../../../workers/inference/model-host.ts';
import type {
  FoundClassifier,
  Piece,
  SentenceClassifier,
} from '../../../workers/stages/finbert/classifier.ts';
import type { ListedFile } from '../../../workers/tables/list-files.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import type { Progress } from '../../runtime/progress.ts';
import type {
  AgentSettings,
  FinbertSettings,
  LocalModelSettings,
  QuestionSettings,
} from '../../runtime/settings/models.ts';
import type { ToneSettings } from '../../runtime/settings/tone.ts';

export type ToneOptions = ToneSettings &
  InputSettings &
  LocalModelSettings &
  AgentSettings &
  QuestionSettings &
  Pick<FinbertSettings, 'finbertModel'> & { sentences?: boolean; json?: boolean };

export interface ToneTools {
  host: ModelHost;
  findModel(): Promise<FoundClassifier>;
  dictionary: Dictionary | undefined;
  progress: Progress;
  lifetime: Lifetime;
}

export interface ClassifiedDocument {
  id: string;
  text: string;
  labels: readonly string[];
  sentences: Piece[];
}

/** Each disclosure's cleaned text. A row that cannot be read is named, and the rest go on. */
export async function* readDocuments(
  files: ListedFile[],
  options: ReadSettings,
  progress: Progress,
): AsyncGenerator<Disclosure & { text: string }> {
  let isAnyRead = false;
  for await (const found of readDisclosures(files, { timeOptional: true, ...options })) {
    const text = 'problem' in found ? '' : cleanSource(found.disclosure.source).text;
    if ('problem' in found || !text) {
      progress.say(`${found.origin}: ${'problem' in found ? found.problem : 'it has no text'}`);
      continue;
    }
    isAnyRead = true;
    yield { ...found.disclosure, text };
  }
  if (!isAnyRead)
    throw new InputError('No disclosure could be read; check the inputs against the lines above.');
}

/** Hands over each disclosure in the order of the input. */
export async function classifyDocuments(
  inputs: string[],
  options: ToneOptions,
  { findModel, progress, lifetime: { signal } }: ToneTools,
  take: (document: ClassifiedDocument, model: SentenceClassifier) => Promise<void> | void,
): Promise<void> {
  const files = await listInputs(inputs);
  const { labels, prepare } = await findModel();
  let prepared: SentenceClassifier | undefined;
  const taking: Promise<void>[] = [];
  for await (const { id, text } of readDocuments(files, options, progress)) {
    prepared ??= await prepare().finally(() => progress.stop());
    const model = prepared;
    const taken = Promise.all([model.classify(proseSentences(text), signal), taking.at(-1)]).then(
      ([pieces]) => take({ id, text, labels, sentences: pieces.flat() }, model),
    );
    // A failure is thrown below, when its turn comes.
    taken.catch(() => {});
    if (taking.push(taken) >= model.concurrency) await taking.shift();
  }
  await taking.at(-1);
}
