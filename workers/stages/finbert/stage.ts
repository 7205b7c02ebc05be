import { sql } from 'drizzle-orm';
import type { CallPart } from '../../../core/disclosure/calls/parts.ts';
import { proseSentences } from '../../../core/disclosure/sentences.ts';
import { type PartTones, spokenParts } from '../../../core/evaluation/dictionary.ts';
import type { Tone } from '../../../core/judgment/judgment.ts';
import { type SentenceTone, toneOf } from '../../../core/judgment/tone.ts';
import { array, insertRows, rowsOf } from '../../../db/database.ts';
import { isToned } from '../../../db/results/predictions.ts';
import { loadReadingHashes } from '../../../db/results/readings.ts';
import {
  findSentenceTones,
  type ScoredSentences,
  storeSentenceTones,
} from '../../../db/results/sentence-tones.ts';
import { loadTexts } from '../../../db/runs/texts.ts';
import { tones } from '../../../db/schema/results.ts';
import { modelQueue, type Stage } from '../../queue/stage.ts';
import type { Host } from '../host.ts';
import type { SentenceClassifier } from './classifier.ts';

const role = 'finbert';

/** A stored tone stands, but may gain its parts. */
const GAINS_PARTS = sql`on conflict (text, finbert) do update set parts = excluded.parts where tones.parts is null`;

interface Input {
  text: string;
  /** Null, and so is the result, when the record already holds the tone. `known` are the sentences that it has. */
  untoned: Untoned | null;
}

interface Untoned {
  sentences: string[];
  /** Of a call, the sentences of each part that has any. */
  parts: [CallPart, string[]][];
  known: ScoredSentences;
}

interface Toned {
  tone: Tone & { parts: PartTones };
  fresh: ScoredSentences;
}

/** Scores each sentence of a cleaned text that the record lacks. It stores their scores, and the tones of the text and its parts. */
export const finbert: Stage<Input, Toned | null, Host> = {
  role,
  namesIn: (run) => (run.finbert ? [role] : []),
  tasks: {
    stored: isToned(sql`asked.finbert`),
    missing: (isDone: boolean, { finbert: model }) =>
      model && !isDone
        ? [{ name: role, queue: modelQueue(role, model.spec, model.spec), spec: model.hash }]
        : [],
  },

  async load(db, tasks) {
    const hashes = (await loadReadingHashes(db, tasks)).map(({ text }) => text);
    const texts = await loadTexts(db, hashes);
    const toned = await rowsOf<{ text: string; finbert: string }>(
      db,
      sql`select text, finbert from ${tones} where text = any(${array(hashes, 'text')}) and parts is not null`,
    );
    return Promise.all(
      tasks.map(async ({ spec }, at) => {
        const text = hashes[at] as string;
        if (toned.some((tone) => tone.text === text && tone.finbert === spec)) return { text, untoned: null };
        const { sentences, parts } = sentencesOf(texts.get(text) as string);
        const known = await findSentenceTones(db, spec, allSentences(sentences, parts));
        return { text, untoned: { sentences, parts, known } };
      }),
    );
  },

  serve({ finbert: model }) {
    if (!model) return [];
    const { spec, device, concurrency } = model;
    return [
      {
        name: role,
        queue: modelQueue(role, spec, spec),
        offer: { spec, device, contextTokens: null, hasTokenizer: false },
        concurrency,
        handle: async ({ untoned }, signal) => untoned && scoreTones(model, untoned, signal),
      },
    ];
  },

  async store(tx, done) {
    const results = done.flatMap(({ task, input, result }) =>
      result ? { ...result.tone, sentences: result.fresh, text: input.text, finbert: task.spec } : [],
    );
    await storeSentenceTones(tx, results);
    // Two disclosures may have one text, and a statement may change a row only once.
    const rows = new Map(results.map(({ sentences: _, ...tone }) => [`${tone.text} ${tone.finbert}`, tone]));
    await insertRows(tx, tones, [...rows.values()], sql`order by text, finbert ${GAINS_PARTS}`);
  },
};

export function sentencesOf(body: string): Omit<Untoned, 'known'> {
  const parts = spokenParts(body)
    .map(([part, words]): [CallPart, string[]] => [part, proseSentences(words)])
    .filter(([, own]) => own.length > 0);
  return { sentences: proseSentences(body), parts };
}

/** A sentence too long for the model is counted as its pieces. */
export async function scoreTones(
  { classify }: SentenceClassifier,
  { sentences, parts, known }: Untoned,
  signal: AbortSignal,
): Promise<Toned> {
  const unknown = allSentences(sentences, parts).filter((sentence) => !known.has(sentence));
  const scored = (await classify(unknown, signal)) as SentenceTone[][];
  const fresh: ScoredSentences = new Map(unknown.map((sentence, at) => [sentence, scored[at] ?? []]));
  const toneIn = (some: string[]): Tone => toneOf(some.flatMap((it) => known.get(it) ?? fresh.get(it) ?? []));
  const partTones = Object.fromEntries(parts.map(([part, own]) => [part, toneIn(own).tone]));
  return { tone: { ...toneIn(sentences), parts: partTones }, fresh };
}

/** A part's sentences are nearly all the whole text's. */
function allSentences(sentences: string[], parts: Untoned['parts']): string[] {
  return [...new Set([...sentences, ...parts.flatMap(([, own]) => own)])];
}
