import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { readPrompts } from '../operations/models/freeze-setup.ts';
import { Intake } from '../operations/runs/intake.ts';
import type { Session } from '../runtime/connections.ts';
import type { Lifetime } from '../runtime/lifetime.ts';
import type { ServerSettings } from '../runtime/settings/services.ts';
import { isScheduled, startScheduler } from '../scheduler/scheduler.ts';
import { createApp } from './app.ts';
import { checkExposure } from './guards.ts';

const LAST_REPLIES_MS = 2000;

/** Checks the settings before the record is opened, and gives the function that serves until it is stopped. */
export async function planServer(
  settings: ServerSettings,
  onListening: (url: string) => Promise<void>,
): Promise<(session: Session) => Promise<void>> {
  checkExposure(settings);
  const prompts = await readPrompts(settings);
  return async (session) => {
    const intake = new Intake(session, settings, prompts);
    // Listening comes first, so that health checks are answered while models download.
    await onListening(await listen(createApp(session, intake, settings), settings, session.lifetime));
    if (settings.withWorkers || !settings.databaseUrl) {
      const { serveRoles } = await import('../worker/serve-roles.ts');
      const { EVERY_ROLE } = await import('../worker/roles.ts');
      await serveRoles(session, EVERY_ROLE, settings);
      if (isScheduled(settings)) await startScheduler(session, settings);
    } else if (isScheduled(settings)) {
      session.pipeline.log.info(
        'this server holds no scheduler; run `tribunal scheduler`, or give --with-workers',
      );
    }
    intake.isOpen = true;
    await session.lifetime.stopped;
  };
}

async function listen(
  app: RequestListener,
  { host, port }: ServerSettings,
  lifetime: Lifetime,
): Promise<string> {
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
