import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { STAGES } from '../../core/stage.ts';
import { printLine } from '../cli/output.ts';
import type { ServeFlags } from '../cli/serve.ts';
import { readPrompts } from '../operations/models/freeze-setup.ts';
import { Intake } from '../operations/runs/intake.ts';
import { withPipeline } from '../runtime/connections.ts';
import type { Lifetime } from '../runtime/lifetime.ts';
import { isScheduled, startScheduler } from '../scheduler/scheduler.ts';
import { createApp } from './app.ts';
import { checkExposure } from './guards.ts';
import { API_PATH, BOARD_PATH } from './paths.ts';

const LAST_REPLIES_MS = 2000;

export async function serve(flags: ServeFlags): Promise<void> {
  checkExposure(flags);
  const prompts = await readPrompts(flags);
  await withPipeline(flags, async (session) => {
    const intake = new Intake(session, flags, prompts);
    // Listening comes first, so that health checks are answered while models download.
    const url = await listen(createApp(session, intake, flags), flags, session.lifetime);
    await printLine(
      `Listening on ${url}, with the pages at /, Bull Board at ${BOARD_PATH} and the API in ${API_PATH}/openapi.json.`,
    );
    if (flags.withWorkers || !flags.databaseUrl) {
      const { serveRoles } = await import('../worker/serve-roles.ts');
      await serveRoles(session, STAGES, flags);
      if (isScheduled(flags)) await startScheduler(session, flags);
    } else if (isScheduled(flags)) {
      session.pipeline.log.info(
        'this server holds no scheduler; run `tribunal scheduler`, or give --with-workers',
      );
    }
    intake.isOpen = true;
    await session.lifetime.stopped;
  });
}

async function listen(app: RequestListener, { host, port }: ServeFlags, lifetime: Lifetime): Promise<string> {
  const server = createServer(app);
  await once(server.listen(port, host), 'listening').catch((error) => {
    throw new InputError(
      `cannot listen on ${host}, port ${port} (${rootCauseOf(error)}); choose another --port or --host.`,
    );
  });
  lifetime.defer(async () => {
    const deadline = setTimeout(() => server.closeAllConnections(), LAST_REPLIES_MS);
    await once(server.close(), 'close');
    clearTimeout(deadline);
  });
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}
