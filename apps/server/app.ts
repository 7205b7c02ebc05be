import express, { type Express } from 'express';
import { queueBoard } from '../../workers/queue/board.ts';
import type { Intake } from '../operations/runs/intake.ts';
import { RecentStatuses } from '../operations/runs/recent-statuses.ts';
import type { Session } from '../runtime/connections.ts';
import type { ServerSettings } from '../runtime/settings/services.ts';
import { Refusal, replyWithFailure } from './failures.ts';
import { onlyLoopbackNames, onlyOwnPages, onlyWithToken, safeHeaders } from './guards.ts';
import { healthChecks, metrics } from './monitoring.ts';
import { pages } from './pages/pages.ts';
import { API_PATH, BOARD_PATH } from './paths.ts';
import { openApiDocument, routerOf } from './route.ts';
import { aggregatorRoutes } from './routes/aggregators.ts';
import { predictionRoutes } from './routes/predictions.ts';
import { runRoutes } from './routes/runs.ts';
import { submissionRoutes } from './routes/submissions.ts';

export function createApp(session: Session, intake: Intake, settings: ServerSettings): Express {
  const { token } = settings;
  const { pipeline } = session;
  const { db, log } = pipeline;
  const statuses = new RecentStatuses(db);
  const routes = [
    ...submissionRoutes(intake, statuses),
    ...runRoutes(db, statuses),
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
  app.use(pages(session, intake, statuses));
  return app.use(replyWithFailure(log));
}
