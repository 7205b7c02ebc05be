// The time from the poll that finds a filing to its webhook call, while a backfill keeps the workers busy.
// BENCH_FEED names a folder of saved pages of EDGAR's latest filings, `getcurrent*.xml`; otherwise they are invented.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { formatNewYork } from '../../core/market/time.ts';
import { parseFeedPage } from '../../workers/clients/edgar/replies.ts';
import { releases } from '../support/desk.ts';
import { submissionText } from '../support/edgar-server.ts';
import { filing, installation, until } from '../support/installation.ts';
import { entriesOf, FEED_PATH, feedOf } from '../support/latest-filings.ts';
import { startReceiver } from '../support/webhook-receiver.ts';
import { report, rounded } from './measure.ts';

const ROWS = Number(process.env.BENCH_ROWS ?? 100_000);
const FILINGS = Number(process.env.BENCH_POLLED ?? 20);
/** A backfill's call takes about this long, so that it keeps the model busy and lasts. A polled filing's takes no time. */
const CALL_MS = 1000;

function invented() {
  return Array.from({ length: FILINGS }, (_, at) => {
    const filers = [{ cik: at + 1, name: 'A FIRM' }];
    const facts = { filers, form: '8-K', items: ['2.02'], filedOn: '2024-05-07' };
    return entriesOf(filing(at + 1, at, `2024050716${String(at % 60).padStart(2, '0')}00`, facts))[0];
  });
}

/** Oldest first, each as it was saved and as it is read. */
function loadEntries(folder) {
  const pages = folder ? readdirSync(folder).filter((name) => name.startsWith('getcurrent')) : [];
  const saved = pages.flatMap((name) =>
    readFileSync(join(folder, name), 'latin1').match(/<entry>.*?<\/entry>/gs),
  );
  return (folder ? saved : invented())
    .map((xml) => ({ xml, ...parseFeedPage(feedOf([xml])).entries[0] }))
    .sort((a, b) => a.acceptedAt - b.acceptedAt);
}

test.each(['redis', 'embedded'])('a polled filing on %s', async (store) => {
  const entries = loadEntries(process.env.BENCH_FEED);
  const [shown, servedAt] = [[], new Map()];
  const behave = ({ path, query }) => {
    if (path === FEED_PATH) {
      const page = shown.slice(Number(query.start), Number(query.start) + 100);
      for (const { accession } of page) if (!servedAt.has(accession)) servedAt.set(accession, Date.now());
      return { body: feedOf(page.map(({ xml }) => xml)) };
    }
    const entry = shown.find(({ accession }) => path.endsWith(`${accession}.txt`));
    const acceptedAt = entry && formatNewYork(entry.acceptedAt).slice(0, 19).replace(/\D/g, '');
    return entry && { body: submissionText({ ...entry, acceptedAt, items: entry.items ?? [] }) };
  };
  const firms = entries.map(({ cik }, at) => ({ cik, ticker: `ZZ${at}` }));
  const slowly = async ({ prompt }) =>
    void (prompt.includes('Release number') && (await sleep(CALL_MS * (0.5 + Math.random()))));
  const site = await installation({
    store,
    edgar: { firms, behave },
    server: { behave: slowly, keepCalls: false },
  });
  const receiver = await startReceiver();
  const flags = ['--all-filers', '--poll', '1', '--edgar-rate', '5', '--price-provider', 'none'];
  const { output, child, done } = site.start([
    'serve',
    '--port',
    '0',
    '--with-workers',
    ...flags,
    ...receiver.args,
  ]);
  await until(() => output.stderr.includes('scheduler ready'));
  site.write('rows.jsonl', releases(ROWS));
  const submitted = await site.command('backfill', 'rows.jsonl', '--name', 'old');
  expect(submitted.code, submitted.stderr).toBe(0);

  const seconds = [];
  for (const entry of entries) {
    const isNew = entry.form === '8-K' && !shown.some(({ accession }) => accession === entry.accession);
    if (isNew && seconds.length === FILINGS) break;
    shown.unshift(entry);
    if (!isNew) continue;
    const call = await until(() =>
      receiver.calls.find(({ rows }) => rows.some(({ id }) => id === entry.accession)),
    );
    seconds.push((call.at - servedAt.get(entry.accession)) / 1000);
  }
  const { waiting } = await site.status('old');
  // A killed server would leave its embedded Postgres writing into the folder that is then removed.
  child.kill();
  await done;
  seconds.sort((a, b) => a - b);
  const [median, slowest] = [seconds[seconds.length >> 1], seconds.at(-1)].map(rounded);
  report(`poll on ${store}`, { filings: seconds.length, median, slowest, backfillRowsWaiting: waiting });
  expect(waiting).toBeGreaterThan(0);
  expect(slowest).toBeLessThan(2);
});
