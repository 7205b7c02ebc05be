import { Router } from 'express';
import type { Session } from '../runtime/connections.ts';

const DATABASE_PATIENCE_MS = 2000;

/** These two need no token, so they tell nothing but yes and no. */
export function healthChecks(
  { pipeline: { db, broker }, lifetime }: Session,
  isStarted: () => boolean,
): Router {
  const probe = { text: 'select 1', query_timeout: DATABASE_PATIENCE_MS };
  return Router()
    .get('/health', (_request, response) => void response.json({ alive: true }))
    .get('/ready', async (_request, response) => {
      const checks = {
        database: await db.$client.query(probe).then(Boolean, () => false),
        queues: broker.isUp,
        started: isStarted() && !lifetime.signal.aborted,
      };
      const ready = Object.values(checks).every(Boolean);
      response.status(ready ? 200 : 503).json({ ready, ...checks });
    });
}
