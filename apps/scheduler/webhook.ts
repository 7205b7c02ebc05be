import { createHmac } from 'node:crypto';
import { request } from 'undici';
import { InputError } from '../../core/errors.ts';
import { backOffMs } from '../../core/schedule.ts';
import { findDueDelivery, updateDelivery } from '../../db/live/deliveries.ts';
import { alone } from '../../db/live/lock.ts';
import { outgoingDispatcher } from '../../workers/clients/proxy.ts';
import type { Session } from '../runtime/connections.ts';
import type { SchedulerSettings } from '../runtime/settings/services.ts';

const SHORTEST_SECRET = 16;
const TIMEOUT_MS = 15_000;
const FIRST_RETRY_MS = 5000;
const GIVE_UP_AFTER_MS = 3 * 86_400_000;

export interface Webhook {
  url: URL;
  secret: string;
}

/** No message repeats the address, whose path is often a secret too. */
export function webhookOf({ webhookUrl, webhookSecret: secret = '' }: SchedulerSettings): Webhook | null {
  if (!webhookUrl) return null;
  const url = URL.parse(webhookUrl);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError('--webhook-url is not an address; write it like https://host/path.');
  if (url.username || url.password)
    throw new InputError('--webhook-url holds a user and password; leave them out and check the signature.');
  if (secret.length < SHORTEST_SECRET)
    throw new InputError(
      `a webhook is always signed; set TRIBUNAL_WEBHOOK_SECRET to at least ${SHORTEST_SECRET} characters.`,
    );
  return { url, secret };
}

/** Posts every call that is due. One is marked delivered only after its 2xx, so a crash can repeat it. */
export async function deliverDue(
  { pipeline: { db, log }, lifetime }: Session,
  webhook: Webhook,
): Promise<void> {
  if (!(await findDueDelivery(db))) return;
  await alone(db, 'webhook', async (stillAlone) => {
    for (let due = await findDueDelivery(db); due; due = await findDueDelivery(db)) {
      await stillAlone();
      const error = await post(webhook, due.body, lifetime.signal);
      const tries = due.tries + 1;
      const isStale = Date.now() - due.createdAt.getTime() >= GIVE_UP_AFTER_MS;
      const state = error === null ? 'delivered' : isStale ? 'abandoned' : 'pending';
      const notBefore = new Date(Date.now() + backOffMs(FIRST_RETRY_MS, tries));
      await updateDelivery(db, due.id, { state, tries, error, notBefore });
      if (state === 'pending')
        log.warn({ tries, cause: error }, 'the webhook failed, and will be called again');
      if (state === 'abandoned')
        log.error({ tries, cause: error }, 'the webhook failed for three days; call dropped');
    }
  });
}

/** Gives what went wrong, or null. `request` follows no redirect. */
async function post({ url, secret }: Webhook, body: string, stopping: AbortSignal): Promise<string | null> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers = {
    'content-type': 'application/json',
    'tribunal-timestamp': timestamp,
    'tribunal-signature': `sha256=${createHmac('sha256', secret).update(`${timestamp}.${body}`).digest('hex')}`,
  };
  const dispatcher = outgoingDispatcher({ connectTimeout: TIMEOUT_MS, headersTimeout: TIMEOUT_MS });
  try {
    const reply = await request(url, { method: 'POST', headers, body, dispatcher, signal: stopping });
    reply.body.on('error', () => {}).destroy();
    if (reply.statusCode < 300) return null;
    return `it answered ${reply.statusCode}${reply.statusCode < 400 ? ', and no redirect is followed' : ''}.`;
  } catch (error) {
    stopping.throwIfAborted();
    // Only the code, since the error's own words name the host.
    return `it cannot be reached (${(error as NodeJS.ErrnoException).code ?? 'no reply'}).`;
  } finally {
    await dispatcher.destroy();
  }
}
