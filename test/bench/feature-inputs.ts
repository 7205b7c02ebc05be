// The files that the features are timed on. Each kind grows in step with `scale`.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { nextTradingDay } from '../../core/market/calendar.ts';
import { jsonLines } from '../support/cli.ts';
import { parquet } from '../support/input-files.ts';
import { pdf } from '../support/pdf.ts';
import { seeded } from '../support/simulated-agents.ts';
import { sentenceWriter } from './measure.ts';

const PER_SCALE = { calls: 20, rows: 500, firms: 20, pdfs: 3, sentences: 100 };
const DAYS = 1500;

const list = (length, item) => Array.from({ length }, (_, at) => item(at));
const csv = (rows) => stringify(rows, { header: true });
const jsonl = (rows) => rows.map((row) => JSON.stringify(row)).join('\n');

export function writeInputs(folder, scale) {
  const [sentence, { uniform }] = [sentenceWriter(), seeded(1)];
  const prose = (sentences) => list(sentences, sentence).join(' ');
  const noise = () => (uniform() - 0.5) / 25;
  const many = (kind, item) => list(PER_SCALE[kind] * scale, item);
  const dates = ['2015-01-02'];
  while (dates.length < DAYS) dates.push(nextTradingDay(dates.at(-1)));
  const tickers = many('firms', (at) => `T${at}`);
  const release = (at) => ({
    id: `row-${at}`,
    ticker: tickers[Math.floor(uniform() * tickers.length)],
    released_at: `${dates[260 + Math.floor(uniform() * (DAYS - 330))]} 07:00`,
  });
  const pricesOf = (ticker) => {
    let close = 50;
    return dates.map((date) => {
      close *= 1 + noise();
      return {
        ticker,
        date,
        open: (close * (1 + noise())).toFixed(4),
        adj_close: close.toFixed(4),
        close: close.toFixed(4),
      };
    });
  };
  const turns = () => [
    { speaker: 'Operator', role: '', text: 'Good morning, and welcome to the earnings call.' },
    ...list(30, () => ({ speaker: 'Pim Quillon', role: 'CEO', text: prose(6) })),
    ...list(25, () => [
      { speaker: 'Operator', role: '', text: 'Our next question comes from Ada Vrell.' },
      { speaker: 'Ada Vrell', role: 'Analyst', text: `${prose(3)} What drove that?` },
      { speaker: 'Pim Quillon', role: 'CEO', text: prose(8) },
    ]).flat(),
  ];
  const invented = many('calls', (at) => ({ ...release(at), text: turns() }));
  const real = process.env.BENCH_CALLS && jsonLines(readFileSync(process.env.BENCH_CALLS, 'utf8'));
  const calls = real ? many('calls', (at) => real[at]) : invented;
  const rows = many('rows', (at) => ({ ...release(at), size: uniform(), text: prose(8) }));
  const page = () => list(50, (line) => [50, 750 - 12 * line, sentence().slice(0, 85)]);
  const words = 'word,category\nrose,positive\ncosts,negative';
  const files = {
    'calls.jsonl': jsonl(calls),
    'calls.parquet': parquet(calls),
    'turns.csv': csv(
      invented.flatMap(({ text, id, ...call }) => text.map((turn) => ({ call: id, ...call, ...turn }))),
    ),
    'long.jsonl': jsonl([
      { ...release(0), text: many('calls', () => list(40, () => prose(6)).join('\n\n')).join('\n\n') },
    ]),
    ...Object.fromEntries(many('pdfs', (at) => [`pdfs/${at}.pdf`, pdf(list(10, page))])),
    'rows.csv': csv(rows),
    'prices.csv': csv(['SPY', ...tickers].flatMap(pricesOf)),
    'factors.csv': csv(
      dates.map((date) => ({
        date,
        'Mkt-RF': 100 * noise(),
        SMB: 100 * noise(),
        HML: 100 * noise(),
        RF: 0.01,
      })),
    ),
    'controls.csv': csv(
      tickers.flatMap((ticker) =>
        list(DAYS / 20, (at) => ({ ticker, available: dates[at * 20], leverage: uniform() })),
      ),
    ),
    'words.csv': process.env.BENCH_DICTIONARY ? readFileSync(process.env.BENCH_DICTIONARY) : words,
    'sentences.csv': csv(
      many('sentences', (at) => ({
        id: at,
        text: sentence(),
        label: ['positive', 'neutral', 'negative'][at % 3],
      })),
    ),
    'whole.txt': '---\nreads: whole\n---\nIs the firm doing well?',
  };
  mkdirSync(join(folder, 'pdfs'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return rows;
}
