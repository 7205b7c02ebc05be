import { setMaxListeners } from 'node:events';
import { cleanSource } from '../../core/disclosure/clean.ts';
import { InputError } from '../../core/errors.ts';
import type { Tone } from '../../core/judgment/judgment.ts';
import { likeliestLabel, type SentenceTone } from '../../core/judgment/tone.ts';
import { printable } from '../../core/report/printable.ts';
import { type Finbert, findFinbert } from '../../workers/finbert/finbert.ts';
import { listInputs } from '../../workers/ingest/list-inputs.ts';
import { readDisclosures } from '../../workers/ingest/read-disclosures.ts';
import { printLine, tell } from '../cli/output.ts';
import type { ToneFlags } from '../cli/tone.ts';
import { createModelHost } from '../runtime/model-host.ts';
import { Progress } from '../runtime/progress.ts';

type DocumentTone = Tone & { id: string; sentences?: SentenceTone[] };

/** Prints each disclosure's tone in the order of the input. A row that cannot be read is named, and the rest go on. */
export async function printTones(inputs: string[], flags: ToneFlags): Promise<void> {
  const files = await listInputs(inputs);
  // Nothing here needs an orderly stop: on Ctrl-C the model process ends with this one.
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  const progress = new Progress();
  const host = createModelHost(flags, progress, signal);
  try {
    const model = await findFinbert(host, flags.finbertModel);
    let finbert: Finbert | undefined;
    const printing: Promise<void>[] = [];
    for await (const found of readDisclosures(files, { ...flags, timeOptional: true })) {
      const text = 'problem' in found ? '' : cleanSource(found.disclosure.source).text;
      if ('problem' in found || !text) {
        tell(printable(`${found.origin}: ${'problem' in found ? found.problem : 'it has no text'}`));
        continue;
      }
      finbert ??= await model.prepare().finally(() => progress.stop());
      const { id } = found.disclosure;
      const printed = Promise.all([finbert.score(text, signal), printing.at(-1)]).then(([tone]) =>
        printTone({ id, ...tone }, flags),
      );
      // A failure is thrown below, when its turn comes.
      printed.catch(() => {});
      if (printing.push(printed) >= finbert.concurrency) await printing.shift();
    }
    await printing.at(-1);
    if (!finbert)
      throw new InputError('No disclosure could be read; check the inputs against the lines above.');
  } finally {
    progress.stop();
    await host.close();
  }
}

async function printTone({ sentences, ...tone }: DocumentTone, flags: ToneFlags): Promise<void> {
  const result = { ...tone, ...(flags.sentences && { sentences }) };
  await printLine(flags.json ? JSON.stringify(result) : printable(describe(result)));
}

function describe({ id, label, tone, counts, sentences = [] }: DocumentTone): string {
  const signed = tone.toLocaleString('en-US', { signDisplay: 'exceptZero', minimumFractionDigits: 3 });
  const tally = `${counts.positive} positive, ${counts.neutral} neutral, ${counts.negative} negative`;
  const lines = sentences.map((sentence) => {
    const likeliest = likeliestLabel(sentence);
    return `  ${likeliest.padEnd(8)}  ${sentence.probabilities[likeliest].toFixed(2)}  ${sentence.text}`;
  });
  return [`${label.padEnd(8)}  ${signed.padStart(6)}  ${id}  (sentences: ${tally})`, ...lines].join('\n');
}
