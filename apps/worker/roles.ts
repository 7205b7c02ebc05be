import { hostname } from 'node:os';
import { InputError, OutageError } from '../../core/errors.ts';
import { ADDED } from '../../core/panel/agent-names.ts';
import { PAPER_AGENTS } from '../../core/panel/panel.ts';
import type { Queries } from '../../db/database.ts';
import { covers, listLiveWorkers } from '../../db/queue/workers.ts';
import { commitAndAdvance } from '../../workers/advance.ts';
import { PROVIDERS } from '../../workers/clients/prices/names.ts';
import { STAGES } from '../../workers/pipeline.ts';
import { type Pipeline, Runner, type RunnerContext } from '../../workers/queue/runner.ts';
import { SharedLock } from '../../workers/shared-lock.ts';
import type { FetchSubmission, Host } from '../../workers/stages/host.ts';
import type { SourceSettings } from '../runtime/settings/sources.ts';
import type { HostModels } from './host-models.ts';

/** Work that nobody pays for is cheaper to do again than to wait for. */
const UNPAID_DRAIN_MS = 3000;

export const EVERY_ROLE = STAGES.map(({ role }) => role);

/** The roles that a user named, checked. */
export function rolesIn(words: string[]): string[] {
  const known = [...EVERY_ROLE, ...[...PAPER_AGENTS, ADDED].map((agent) => `agent:${agent}`), 'all'];
  const unknown = words.find((word) => !known.includes(word));
  if (unknown !== undefined)
    throw new InputError(`"${unknown}" is no role; the roles are ${known.join(', ')}.`);
  return words.includes('all') ? EVERY_ROLE : [...new Set(words)];
}

/** Joins every queue of these roles that this host's models can serve. `stop` takes a deadline for the work in hand. */
export async function startRoles(
  pipeline: Pipeline,
  roles: string[],
  { agents, tone }: HostModels,
  options: SourceSettings,
): Promise<{ stop(drainMs?: number): Promise<void> }> {
  const { db } = pipeline;
  const closers: (() => Promise<void>)[] = [];
  const host: Host = {
    db,
    agents,
    finbert: tone.finbert,
    serves: (name) => roles.some((role) => covers(role, name)),
    openEdgar: () => submissionFetcher(db, options),
    async openPriceProviders() {
      const { openPriceProvider } = await import('./sources.ts');
      const names = PROVIDERS.filter((name) => name !== 'tiingo' || options.tiingoToken);
      return Object.fromEntries(names.map((name) => [name, openPriceProvider(db, name, options)]));
    },
    defer: (close) => closers.push(close),
  };
  const context: RunnerContext = {
    ...pipeline,
    turns: new SharedLock(),
    commit: (disclosures, change) => commitAndAdvance(pipeline, disclosures, change),
  };
  const stoppers: ((drainMs?: number) => Promise<void>)[] = [];
  const stop = async (drainMs?: number): Promise<void> => {
    await Promise.all(stoppers.map((each) => each(drainMs)));
    for (const close of closers) await close();
  };
  try {
    for (const stage of STAGES) {
      const services = await stage.serve(host);
      if (services.length === 0) continue;
      const runner = new Runner(context, stage, services);
      stoppers.push((drainMs) => runner.stop(drainMs ?? (stage.isPaid ? undefined : UNPAID_DRAIN_MS)));
      await runner.start();
    }
  } catch (error) {
    await stop(0);
    throw error;
  }
  return { stop };
}

/** A host without a contact address still serves its other roles, and says why it downloads nothing. */
async function submissionFetcher(db: Queries, options: SourceSettings): Promise<FetchSubmission> {
  try {
    const edgar = (await import('./sources.ts')).openEdgar(db, options);
    return (filing, signal) => edgar.submission(filing, signal);
  } catch (error) {
    if (!(error instanceof InputError) || options.edgarContact) throw error;
    return () => Promise.reject(new OutageError(error.message));
  }
}

/** Whether some process is there that goes on working after this command ends. */
export async function hasResidentWorker(db: Queries): Promise<boolean> {
  return (await listLiveWorkers(db)).some(({ resident, host }) => resident && !hasDied(host));
}

/** A killed process stays listed for some seconds, and its supervisor starts the next one sooner than that. */
function hasDied(worker: string): boolean {
  const [host, pid] = worker.split(':');
  if (host !== hostname()) return false;
  // This process has no role yet. In a container it has the number of the one before it.
  if (Number(pid) === process.pid) return true;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
