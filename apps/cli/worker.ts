import { Command, InvalidArgumentError, type Option } from 'commander';
import { STAGES, type Stage } from '../../core/stage.ts';
import type { ModelFlags } from '../worker/host-models.ts';
import { positiveInteger } from './flag-values.ts';
import { modelOptions } from './model-flags.ts';
import { grouped, setting, withOptions } from './setting.ts';
import { type SourceFlags, sourceOptions } from './source-flags.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

export type WorkerFlags = ModelFlags & SourceFlags & StoreFlags & { drain?: number };

const ROLES = 'ingest, prices, preprocess, agent (or one, as agent:risk), finbert, aggregate, or all';
const EXAMPLES = `
Examples:
  tribunal worker ingest prices preprocess aggregate --edgar-contact "NAME EMAIL"
  tribunal worker agent --llm-url http://localhost:8000/v1
  tribunal worker finbert --device cuda

Every host needs the same DATABASE_URL and REDIS_URL, and no shared disk.`;

export function workerOptions(): Option[] {
  return [
    ...modelOptions(),
    ...grouped('EDGAR and price providers:', sourceOptions()),
    ...grouped('Record and queues:', [
      ...storeOptions(),
      setting(
        '--drain <seconds>',
        'how long work may go on after SIGTERM (default: until the model calls in flight are stored)',
      ).argParser(positiveInteger),
    ]),
  ];
}

export function workerCommand(): Command {
  const command = new Command('worker')
    .summary('serve queues until stopped')
    .description(
      'A long-running worker. Its model flags say what this host serves, and it takes no other work.',
    )
    .argument('<role...>', ROLES, stagesOf)
    .addHelpText('after', EXAMPLES)
    .action(async (stages: Stage[], flags: WorkerFlags) => {
      const { withPipeline } = await import('../runtime/connections.ts');
      const { serveRoles } = await import('../worker/serve-roles.ts');
      await withPipeline(flags, async (session) => {
        await serveRoles(session, stages, flags);
        await session.lifetime.stopped;
      });
    });
  return withOptions(command, workerOptions());
}

function stagesOf(role: string, earlier: Stage[] = []): Stage[] {
  const stages = STAGES.filter((stage) => role === 'all' || role === stage || stage.startsWith(`${role}:`));
  if (stages.length === 0) throw new InvalidArgumentError(`The roles are ${ROLES}.`);
  return [...new Set([...earlier, ...stages])];
}
