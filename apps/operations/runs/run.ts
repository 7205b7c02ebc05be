import { readPrices } from '../../../workers/prices/read-prices.ts';
import type { RunFlags } from '../../cli/run.ts';
import { withPipeline } from '../../runtime/connections.ts';
import { readPrompts } from '../models/freeze-setup.ts';
import { readAnalysis } from '../results/analysis.ts';
import { concludeRun, makeOutFolder, type RunResults } from '../results/study.ts';
import { fileRows, openFiles } from './file-rows.ts';
import { orderTerms } from './order-terms.ts';
import { checkPricing, pricingOf } from './pricing.ts';
import { score } from './score.ts';

/** The main job: import, score, label, train, evaluate and write. All that can be checked quickly comes first. */
export async function runFiles(
  paths: string[],
  flags: RunFlags,
  notices: string[] = [],
): Promise<RunResults> {
  const files = await openFiles(paths, [...(flags.prices ?? []), flags.out, flags.dataDir], flags);
  const prompts = await readPrompts(flags);
  const pricing = pricingOf(flags, 'none');
  const prices = flags.prices && (await readPrices(flags));
  const analysis = await readAnalysis(flags);
  await makeOutFolder(flags.out);

  return withPipeline(flags, async (session) => {
    await checkPricing(session, pricing, prices, flags);
    const order = {
      ...fileRows(session, files),
      kind: 'run' as const,
      pricing,
      notices,
      ...(await orderTerms(session.pipeline.db, flags, analysis)),
    };
    const { run, blocked } = await score(session, flags, prompts, order);
    return concludeRun(session.pipeline.db, run, {
      ...analysis,
      target: order.target,
      prices,
      ignoreStoredReturns: !pricing,
      blocked,
      out: flags.out,
    });
  });
}
