import type { Target } from '../../../core/market/target.ts';
import { counted } from '../../../core/report/numbers.ts';
import type { Pricing } from '../../../core/run.ts';
import type { Pilot } from '../../../core/sample.ts';
import { PROFILES } from '../../../core/setup.ts';
import type { Analysis } from '../../../db/results/analyses.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { ProbeAccount } from '../../../workers/clients/llm/meter.ts';
import type { ProviderName } from '../../../workers/clients/prices/names.ts';
import type { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { DEFAULT_BENCHMARK, type PriceSettings } from '../../../workers/price-files/price-settings.ts';
import type { Session } from '../../runtime/connections.ts';
import type { QuestionSettings } from '../../runtime/settings/models.ts';
import { PilotSettings, type RequestSettings } from '../../runtime/settings/runs.ts';
import type { FilingSettings, ProviderSettings, SourceSettings } from '../../runtime/settings/sources.ts';
import type { PaymentSettings } from '../../runtime/settings/spending.ts';
import type { Frozen } from '../models/choose-models.ts';
import { edgarRows } from './edgar-rows.ts';
import { type FileRows, fileRows } from './file-rows.ts';
import { loadRequested, openRequested, type Rows, type RunRequest } from './open-run.ts';

export const YAHOO_TERMS =
  'Prices come from Yahoo Finance, which has no official API, forgets delisted firms, and whose terms bar commercial use; for a desk, use --price-provider tiingo or --prices.';

/** What a run asks for, whether it was typed or posted. */
export type RequestOptions = RequestSettings &
  FilingSettings &
  InputSettings &
  PriceSettings &
  ProviderSettings &
  SourceSettings &
  PaymentSettings &
  QuestionSettings & {
    kind: 'run' | 'backfill';
    analysis?: Analysis;
    notices?: string[];
    probes?: ProbeAccount;
  };

export function pilotOf(options: RequestSettings): Pilot | undefined {
  const { sample, seed } = PilotSettings.parse(options);
  return sample === undefined ? undefined : { size: sample, seed };
}

/** Without files, the rows are the filings on EDGAR that the options choose. */
export async function requestOf(
  session: Session,
  files: FileRows | undefined,
  options: RequestOptions,
): Promise<RunRequest> {
  const rows = files ? fileRows(session, files) : await edgarRows(session, options, pilotOf(options));
  return { ...rows, ...withoutRows(options, files ? 'none' : 'yahoo') };
}

/** A request, less its rows. */
export function withoutRows(
  options: RequestOptions,
  fallback: ProviderName | 'none',
): Omit<RunRequest, keyof Rows> {
  const { kind, name, analysis, notices = [] } = options;
  const pilot = pilotOf(options);
  const sampled = pilot
    ? [`The rows are a sample of at most ${counted(pilot.size, 'row')}, drawn with seed ${pilot.seed}.`]
    : [];
  return {
    kind,
    name,
    analysis,
    target: targetOf(options),
    rationales: options.rationales !== 'none',
    pricing: pricingOf(options, fallback),
    notices: [...notices, ...sampled],
    payment: options,
  };
}

export function targetOf({ target, profile }: RequestOptions): Target {
  return target ?? PROFILES[profile].target;
}

/** Price files beat a provider. */
export function pricingOf(
  options: PriceSettings & ProviderSettings,
  fallback: ProviderName | 'none',
): Pricing | null {
  const provider = options.priceProvider ?? fallback;
  return options.prices || provider === 'none'
    ? null
    : { provider, benchmark: options.benchmark ?? DEFAULT_BENCHMARK };
}

/** Opens or resumes the run, loads its rows, and leaves it to the workers. */
export async function placeRun({ pipeline }: Session, frozen: Frozen, request: RunRequest): Promise<Run> {
  return loadRequested(pipeline, await openRequested(pipeline.db, frozen, request, false), request);
}
