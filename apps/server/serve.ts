import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import express, { type Express } from 'express';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { queueBoard } from '../../workers/queue/board.ts';
import { readPrompts } from '../operations/models/freeze-setup.ts';
import { Intake } from '../operations/runs/intake.ts';
import { RecentStatuses } from '../operations/runs/recent-statuses.ts';
import type { Session } from '../runtime/connections.ts';
import type { Lifetime } from '../runtime/lifetime.ts';
import type { ServerSettings } from '../runtime/settings/services.ts';
import { isScheduled, startScheduler } from '../scheduler/scheduler.ts';
import { Refusal, replyWithFailure } from './failures.ts';
import { checkExposure, onlyLoopbackNames, onlyOwnPages, onlyWithToken, safeHeaders } from './guards.ts';
import { healthChecks, metrics } from './monitoring.ts';
import { pages } from './pages/pages.ts';
import { API_PATH, BOARD_PATH } from './paths.ts';
import { openApiDocument, routerOf } from './route.ts';
import { aggregatorRoutes } from './routes/aggregators.ts';
import { predictionRoutes } from './routes/predictions.ts';
import { runRoutes } from './routes/runs.ts';
import { submissionRoutes } from './routes/submissions.ts';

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

export function createApp(session: Session, intake: Intake, settings: ServerSettings): Express {
  const { token } = settings;
  const { pipeline } = session;
  const { db, log } = pipeline;
  const statuses = new RecentStatuses(db);
  const routes = [
    ...submissionRoutes(intake, statuses),
    ...runRoutes(db, statuses, intake),
    ...predictionRoutes(db),
    ...aggregatorRoutes(db),
  ];
  const document = openApiDocument(routes, API_PATH);
  const app = express();

  app.use(safeHeaders(), onlyOwnPages);
  if (token === undefined) app.use(onlyLoopbackNames);
  app.use(healthChecks(session, () => intake.isOpen, token === undefined));
  // Whatever is mounted below this line is guarded.
  if (token !== undefined) app.use(onlyWithToken(token));

  app.get(`${API_PATH}/openapi.json`, (_request, response) => void response.json(document));
  app.use(API_PATH, routerOf(routes));
  app.use(BOARD_PATH, queueBoard(pipeline, BOARD_PATH));
  app.use(metrics(pipeline));
  app.use(API_PATH, () => {
    throw new Refusal(404, `there is no such route; ${API_PATH}/openapi.json lists them.`);
  });
  app.use(pages(session, intake, statuses, settings));
  return app.use(replyWithFailure(log));
}
