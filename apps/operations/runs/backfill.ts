import { join } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import { counted } from '../../../core/report/numbers.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { type PriceBook, readPrices } from '../../../workers/prices/read-prices.ts';
import type { BackfillFlags } from '../../cli/backfill.ts';
import { namesFirms } from '../../cli/filing-flags.ts';
import { printLine } from '../../cli/output.ts';
import { type Session, withPipeline } from '../../runtime/connections.ts';
import { describeSetup, freezeForWorkers } from '../models/choose-models.ts';
import { type Prompts, readPrompts } from '../models/freeze-setup.ts';
import { readAnalysis } from '../results/analysis.ts';
import { gatherRows } from '../results/gather-rows.ts';
import { showResults } from '../results/show-results.ts';
import { concludeRun, makeOutFolder } from '../results/study.ts';
import { backfillRequest, pilotOf } from './backfill-request.ts';
import { dryRun } from './dry-run.ts';
import { todayInNewYork } from './edgar-rows.ts';
import { openFiles } from './file-rows.ts';
import { followRun } from './follow-run.ts';
import { loadRequested, openRequested, type RunRequest } from './open-run.ts';
import { checkPricing } from './pricing.ts';
import { score } from './score.ts';
import { statusOf } from './status.ts';

/** Submits to the workers where there are any, and otherwise does the work here. */
export async function backfill(
  paths: string[],
  flags: BackfillFlags,
  { outGiven }: { outGiven: boolean },
): Promise<void> {
  checkRequest(paths, flags);
  const skip = [...(flags.prices ?? []), outGiven ? flags.out : 'results', flags.dataDir];
  const files = paths.length > 0 ? await openFiles(paths, skip, flags, pilotOf(flags)) : undefined;
  const prompts = await readPrompts(flags);
  if (flags.dryRun) return dryRun(files, flags, prompts);
  const prices = flags.prices && (await readPrices(flags));
  const analysis = await readAnalysis(flags);

  const finished = await withPipeline(flags, async (session) => {
    const { db } = session.pipeline;
    const workers =
      flags.workers && !flags.databaseUrl && !(await listLiveWorkers(db)).some(({ resident }) => resident);
    // Price files stay on this host, so filings that are yet to be downloaded must be waited for.
    const waits = workers || flags.wait || (prices && !files);
    const order = await backfillRequest(session, files, flags, analysis);
    await checkPricing(session, order.pricing ?? null, prices, { ...flags, workers });
    if (waits) await makeOutFolder(outGiven ? flags.out : 'results');

    const { run, blocked } = workers
      ? await score(session, flags, prompts, order)
      : await submit(session, flags, prompts, order, Boolean(waits));
    if (!waits) return announce(session, run, prices, flags);
    const out = outGiven ? flags.out : join('results', run.name);
    return {
      out,
      results: await concludeRun(db, run, { ...analysis, target: order.target, prices, blocked, out }),
    };
  });
  if (finished) await showResults(finished.results, { ...flags, out: finished.out });
}

function checkRequest(paths: string[], flags: BackfillFlags): void {
  const { from, to = todayInNewYork() } = flags;
  if (paths.length > 0) {
    if (from || flags.to || namesFirms(flags))
      throw new InputError('firms and dates choose filings on EDGAR; give either those or files.');
  } else if (!namesFirms(flags)) {
    throw new InputError(
      'nothing to score; give files, or --tickers, --ciks, --universe or --all-filers with --from.',
    );
  } else if (!from) throw new InputError('give the first filing date, as in --from 2018-01-01.');
  else if (from > to) throw new InputError(`--from ${from} is after ${to}; give an earlier date.`);
}

async function submit(
  session: Session,
  flags: BackfillFlags,
  prompts: Prompts,
  order: RunRequest,
  waits: boolean,
): Promise<{ run: Run; blocked: string | null }> {
  const { db } = session.pipeline;
  const frozen = await freezeForWorkers(session, flags, prompts);
  session.progress.say(await describeSetup(db, frozen.setup));
  const run = await loadRequested(session.pipeline, await openRequested(db, frozen, order, false), order);
  if (!waits) return { run, blocked: null };
  session.progress.say(`Following ${run.name}. After Ctrl-C the workers go on with it.`);
  return {
    run,
    blocked: await followRun(session, run, flags, false),
  };
}

async function announce(
  { pipeline: { db }, progress }: Session,
  run: Run,
  prices: PriceBook | undefined,
  flags: BackfillFlags,
): Promise<undefined> {
  if (prices) await gatherRows(db, [run], { target: run.target, prices });
  const status = await statusOf(db, run, await listLiveWorkers(db));
  progress.stop();
  for (const stage of status.unserved)
    progress.say(`No worker serves ${stage} for this set-up yet: start \`tribunal worker ${stage}\`.`);
  const next = `Follow it with \`tribunal status ${run.name} --watch\`; \`tribunal report ${run.name}\` writes its results.`;
  await printLine(
    flags.json
      ? JSON.stringify(status)
      : `Submitted ${run.name}: ${counted(status.found, 'row')}, ${status.excluded} excluded. ${next}`,
  );
  if (run.gaps.length === 0) return;
  for (const gap of run.gaps.slice(1)) progress.say(gap);
  throw new InputError(
    `the backfill is incomplete; run the same command again to list the rest: ${run.gaps[0]}`,
  );
}
