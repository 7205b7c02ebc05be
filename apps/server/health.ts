import { Router } from 'express';
import { listHoldups } from '../operations/runs/holdups.ts';
import type { Session } from '../runtime/connections.ts';

const DATABASE_PATIENCE_MS = 2000;

/** These two need no token. A cause may name a server, so it is told only where nothing else needs one either. */
export function healthChecks(
  { pipeline, lifetime }: Session,
  isStarted: () => boolean,
  tellsCauses: boolean,
): Router {
  const { db, broker } = pipeline;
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
      const found = checks.database ? await listHoldups(pipeline).catch(() => []) : [];
      const holdups = found.map(({ kind, cause }) => ({ kind, ...(tellsCauses && { cause }) }));
      response.status(ready ? 200 : 503).json({ ready, ...checks, holdups });
    });
}
