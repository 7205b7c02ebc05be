import { AGENTS } from '../../../core/judgment/judgment.ts';
import { count, dollars } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import { PROFILES } from '../../../core/setup.ts';
import type { AgentFlags, QuestionFlags } from '../../cli/agent-flags.ts';
import type { BackfillFlags } from '../../cli/backfill.ts';
import { printLine } from '../../cli/output.ts';
import type { StoreFlags } from '../../cli/store-flags.ts';
import { type Session, withPipeline } from '../../runtime/connections.ts';
import { Progress } from '../../runtime/progress.ts';
import { choiceOf } from '../../worker/agent-models.ts';
import { ASSUMED_CONTEXT } from '../../worker/tokenizers.ts';
import type { Prompts } from '../models/freeze-setup.ts';
import { pilotOf, type RequestFlags } from './backfill-request.ts';
import { listPeriod, openUniverse } from './edgar-rows.ts';
import { type Estimate, estimateOf, type Rates, workloadOfFilings, workloadOfRows } from './estimate.ts';
import type { FileRows } from './file-rows.ts';
import { duration } from './status-readable.ts';

export type EstimateFlags = RequestFlags & AgentFlags & QuestionFlags & Rates & StoreFlags;

/** Lists or reads the input and prints what scoring it would take. It downloads no filing and asks no model. */
export async function dryRun(
  files: FileRows | undefined,
  flags: BackfillFlags,
  prompts: Prompts,
): Promise<void> {
  const estimate = files
    ? await estimateFiles(files, flags, prompts)
    : await withPipeline(flags, (session) => estimateFilings(session, flags, prompts));
  await printLine(flags.json ? JSON.stringify(estimate) : printable(readable(estimate, flags)));
}

export async function estimateFiles(
  files: FileRows,
  flags: EstimateFlags,
  prompts: Prompts,
): Promise<Estimate> {
  const progress = new Progress();
  const workload = await workloadOfRows(files.read(progress), budgetOf(flags)).finally(() => progress.stop());
  return estimateOf(workload, prompts, flags);
}

export async function estimateFilings(
  session: Session,
  flags: EstimateFlags,
  prompts: Prompts,
): Promise<Estimate> {
  const universe = await openUniverse(session, flags);
  const list = await listPeriod(universe, flags.from as string, flags.to, pilotOf(flags));
  return estimateOf(await workloadOfFilings(session.pipeline.db, list, budgetOf(flags)), prompts, flags);
}

function budgetOf(flags: EstimateFlags): number {
  const onServer = flags.databaseUrl || AGENTS.every((agent) => choiceOf(agent, flags).url);
  return budgetOn(onServer ? 'server' : 'embedded', flags);
}

function budgetOn(where: 'server' | 'embedded', flags: EstimateFlags): number {
  return (
    flags.maxInputTokens ?? PROFILES[flags.profile].budget?.[where] ?? flags.llmContext ?? ASSUMED_CONTEXT
  );
}

function readable(estimate: Estimate, flags: EstimateFlags): string {
  const [budget, onServer] = [budgetOf(flags), budgetOn('server', flags)];
  const { rows, excluded, downloads, calls, scoring_seconds: seconds, cost, most_cost: mostCost } = estimate;
  const lines = {
    Disclosures: `${count(rows)}${excluded > 0 ? `, of which ${count(excluded)} cannot be scored` : ''}`,
    Downloads: downloads > 0 ? `${count(downloads)}, taking ${duration(estimate.download_seconds)}` : 'none',
    'Model calls': `${count(calls)}, less any that the record has already answered`,
    'Prompt tokens': `about ${count(estimate.prompt_tokens)}, at most ${count(estimate.most_prompt_tokens)} (${count(budget)} of each text)`,
    'Reply tokens': `about ${count(estimate.reply_tokens)}`,
    'Scoring time': seconds === null ? 'give --calls-per-second' : duration(seconds),
    Cost:
      cost === null || mostCost === null
        ? 'give --input-price and --output-price'
        : `about ${dollars(cost)}, at most ${dollars(mostCost)}, before any discount for cached prompts`,
  };
  return [
    ...Object.entries(lines).map(([name, value]) => `${`${name}:`.padEnd(15)}${value}`),
    ...estimate.gaps.map((gap) => `Incomplete: ${gap}`),
    ...(budget < onServer
      ? [`With --llm-url, up to ${count(onServer)} tokens of each text would be read.`]
      : []),
    'Nothing was downloaded or scored.',
  ].join('\n');
}
