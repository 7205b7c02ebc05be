import { sql } from 'drizzle-orm';
import { proseSentences } from '../../../core/disclosure/sentences.ts';
import type { Tone } from '../../../core/judgment/judgment.ts';
import { array, insertRows, rowsOf } from '../../../db/database.ts';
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

const role = 'finbert';

interface Input {
  text: string;
  /** Null, and so is the result, when the record already holds the tone. `known` are the sentences that it has. */
  untoned: { sentences: string[]; known: ScoredSentences } | null;
}

/** Scores each sentence of a cleaned text that the record lacks. It stores their scores, and the text's tone. */
export const finbert: Stage<Input, { tone: Tone; fresh: ScoredSentences } | null, Host> = {
  role,
  namesIn: (run) => (run.finbert ? [role] : []),
  tasks: {
    stored: sql`exists (select from ${tones} t where t.text = r.text and t.finbert = asked.finbert)`,
    missing: (isToned: boolean, { finbert: model }) =>
      model && !isToned
        ? [{ name: role, queue: modelQueue(role, model.spec, model.spec), spec: model.hash }]
        : [],
  },

  async load(db, tasks) {
    const hashes = (await loadReadingHashes(db, tasks)).map(({ text }) => text);
    const texts = await loadTexts(db, hashes);
    const toned = await rowsOf<{ text: string; finbert: string }>(
      db,
      sql`select text, finbert from ${tones} where text = any(${array(hashes, 'text')})`,
    );
    return Promise.all(
      tasks.map(async ({ spec }, at) => {
        const text = hashes[at] as string;
        if (toned.some((tone) => tone.text === text && tone.finbert === spec)) return { text, untoned: null };
        const sentences = proseSentences(texts.get(text) as string);
        return { text, untoned: { sentences, known: await findSentenceTones(db, spec, sentences) } };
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
        handle: async ({ untoned }, signal) =>
          untoned && model.score(untoned.sentences, signal, untoned.known),
      },
    ];
  },

  async store(tx, done) {
    const results = done.flatMap(({ task, input, result }) =>
      result ? { ...result.tone, sentences: result.fresh, text: input.text, finbert: task.spec } : [],
    );
    await storeSentenceTones(tx, results);
    const rows = results.map(({ sentences: _, ...tone }) => tone);
    await insertRows(tx, tones, rows, sql`order by text, finbert on conflict do nothing`);
  },
};
