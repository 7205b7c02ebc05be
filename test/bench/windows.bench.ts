// `report` and `regress` with three windows, on a record of invented rows: 2,000 firms with ten years of daily returns each.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withRecord } from '../../apps/runtime/record.ts';
import { dateOfDay, dayNumber } from '../../core/market/calendar.ts';
import { inTransaction } from '../../db/database.ts';
import { storeOutcomes } from '../../db/runs/members.ts';
import { scratchFolder, startTribunal } from '../support/cli.ts';
import { runFacts } from '../support/judged-rows.ts';
import { seeded } from '../support/simulated-agents.ts';
import { addressOf, report, timed } from './measure.ts';

const size = Number(process.env.BENCH_RECORD_ROWS ?? 200_000);
const [FIRMS, DAYS, HISTORY] = [size / 100, 2500, 260];
const FIRST_DAY = dayNumber('2010-01-04');
const WINDOWS = ['--windows', '0:1,2:20,2:60'];

const dates = Array.from({ length: DAYS }, (_, day) => dateOfDay(FIRST_DAY + day));

// Each judgment has an answer of its own, with a rationale of 150 characters.
const SCORED = `
  set search_path = tribunal;
  set session_replication_role = replica;
  select setseed(0.1);
  insert into texts values ('t', 'A text.');
  insert into setups values ('s', '${JSON.stringify(runFacts().setup)}');
  insert into runs (name, kind, key, setup, target, imported) values ('all', 'backfill', 'all', 's', 'reaction', true);
  create temp table made as select n + 1 as id, n,
    (('{${dates}}'::date[])[1 + n::bigint * ${DAYS} / ${size}] + time '12:00') at time zone 'UTC' as at
    from generate_series(0, ${size - 1}) n;
  insert into disclosures (key, released_at, items, format, source)
    select md5(n::text), at, '{2.02}', 'text', 't' from made order by id;
  insert into members (run, position, origin, public_id, disclosure, ticker, released_at)
    select 1, n, 'row ' || n, 'row-' || n, id, 'T' || n % ${FIRMS}, at from made order by n;
  insert into readings select id, 's', 't', 't', '{}', '{"tokensBefore": 8000, "tokensAfter": 8000, "removed": []}' from made;
  create temp table said as select id, agent, md5(id || agent) as key, 0.8 * random() as up
    from made, unnest('{performance,guidance,risk}'::text[]) agent;
  insert into answers select key, case when up > 0.4 then 'positive' else 'negative' end, greatest(up, 0.8 - up), 'logprobs',
    repeat('A reason. ', 12) || left(key, 30), json_build_object('positive', up, 'neutral', 0.2, 'negative', 0.8 - up), '[]' from said;
  insert into judgments select id, 's', agent, key from said;
  insert into predictions (disclosure, setup, sample, up, released_at) select id, 's', 'later', true, at from made;`;

async function storeReturns(db) {
  const { uniform } = seeded(1);
  const noise = () => (uniform() - 0.5) / 20;
  const series = () => ({
    first: FIRST_DAY - HISTORY,
    values: new Float64Array(DAYS + 2 * HISTORY).map(noise),
  });
  const market = series();
  for (let firm = 0; firm < FIRMS; firm++) {
    const [security, own] = [`T${firm}`, series()];
    const rows = Array.from({ length: size / FIRMS }, (_, at) => {
      const position = firm + at * FIRMS;
      const day = Math.floor((position * DAYS) / size);
      const on = (after, value = own.values[HISTORY + day + after]) => ({
        date: dateOfDay(FIRST_DAY + day + after),
        value,
        benchmark: market.values[HISTORY + day + after],
        reason: null,
      });
      return {
        position,
        security,
        outcomes: { reaction: on(0), following: on(1), tradable: on(0, noise()) },
      };
    });
    const daily = new Map([[security, own], ...(firm === 0 ? [['SPY', market]] : [])]);
    await inTransaction(db, (tx) => storeOutcomes(tx, 1, { rows, benchmark: 'SPY', daily }));
  }
}

test('report and regress with three windows', () =>
  withRecord({ dataDir: scratchFolder() }, async (db, lifetime) => {
    const client = await db.$client.connect();
    lifetime.defer(() => client.release());
    await client.query(`${SCORED} analyze`);
    await storeReturns(db);
    await client.query('vacuum analyze');
    const start = (args) => startTribunal(args, { env: { DATABASE_URL: addressOf(client) } });
    const out = join(scratchFolder(), 'out');
    for (const flags of [[], WINDOWS, [...WINDOWS, '--abnormal', 'market-model', '--target', 'car_2_60']]) {
      const { stdout, seconds, megabytes } = await timed(['report', '--out', out, '--json', ...flags], start);
      const { rows, drift } = JSON.parse(stdout);
      expect([rows.labelled, drift?.n ?? size]).toEqual([size, size]);
      report(['report', ...flags].join(' '), { rows: size, seconds, megabytes });
    }
    const formula = 'car_2_60 ~ risk_score + momentum + volatility + beta | ticker + year';
    const { stdout, seconds, megabytes } = await timed(['regress', formula, '--json', ...WINDOWS], start);
    expect(JSON.parse(stdout).models[0].n).toBe(size);
    report('regress with three windows', { rows: size, seconds, megabytes });
  }));
