import { counted } from '../../../core/report/numbers.ts';
import type { Pilot } from '../../../core/sample.ts';
import type { FilingFlags } from '../../cli/filing-flags.ts';
import type { InputFlags, PriceFlags } from '../../cli/input-flags.ts';
import type { ProviderFlags, SourceFlags } from '../../cli/source-flags.ts';
import type { Session } from '../../runtime/connections.ts';
import type { Analysis } from '../results/analysis.ts';
import { edgarRows, openUniverse } from './edgar-rows.ts';
import { type FileRows, fileRows } from './file-rows.ts';
import type { RunRequest } from './open-run.ts';
import { orderTerms, type TermFlags } from './order-terms.ts';
import { pricingOf } from './pricing.ts';

/** What a backfill asks for, whether it was typed or posted. */
export interface RequestFlags
  extends FilingFlags,
    InputFlags,
    PriceFlags,
    ProviderFlags,
    SourceFlags,
    TermFlags {
  name?: string;
  from?: string;
  sample?: number;
  seed?: number;
}

export function pilotOf({ sample, seed = 1 }: RequestFlags): Pilot | undefined {
  return sample === undefined ? undefined : { size: sample, seed };
}

/** Without files, the rows are the filings on EDGAR that the flags choose. */
export async function backfillRequest(
  session: Session,
  files: FileRows | undefined,
  flags: RequestFlags,
  analysis?: Analysis,
): Promise<RunRequest> {
  const pilot = pilotOf(flags);
  const period = { ...flags, from: flags.from as string };
  const rows = files
    ? fileRows(session, files)
    : edgarRows(session.pipeline.db, await openUniverse(session, flags), period, pilot);
  return {
    ...rows,
    kind: 'backfill',
    name: flags.name,
    ...(await orderTerms(session.pipeline.db, flags, analysis)),
    pricing: pricingOf(flags, files ? 'none' : 'yahoo'),
    notices: pilot
      ? [`The rows are a sample of at most ${counted(pilot.size, 'row')}, drawn with seed ${pilot.seed}.`]
      : [],
  };
}
