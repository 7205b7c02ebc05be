import { z } from 'zod';
import { InputError, OutageError } from '../../../core/errors.ts';
import { baseAddress, jsonOf, OutsideService } from '../outside-service.ts';
import { type FetchBars, Price, type ProviderAccess } from './price.ts';

const PAUSE_MS = 600_000;
const BAD_TOKEN_MS = 60_000;

const Days = z.array(
  z.object({
    // Written as midnight in UTC, but it is the session's own date.
    date: z.string().regex(/^\d{4}-\d\d-\d\d/),
    open: Price,
    close: Price,
    adjOpen: Price,
    adjClose: Price,
    divCash: z.number().nullable(),
    splitFactor: Price,
  }),
);
const Refusal = z.object({ detail: z.string() });

export function tiingoBars({ token, url: address, gate }: ProviderAccess): FetchBars {
  const secret = token?.trim() ?? '';
  if (!/^[!-~]+$/.test(secret)) {
    throw new InputError(
      'Tiingo needs the API token of your account, as one word; give it with --tiingo-token.',
    );
  }
  const base = baseAddress(address ?? 'https://api.tiingo.com', 'Tiingo');
  const service = new OutsideService({
    name: 'Tiingo',
    gate,
    headers: { authorization: `Token ${secret}`, accept: 'application/json' },
    probeUrl: `${base}/api/test/`,
    secret,
  });

  return async (symbol, from, to, signal) => {
    const url = `${base}/tiingo/daily/${symbol}/prices?startDate=${from}&endDate=${to}`;
    const reply = await service.get(url, signal);
    // A spent allowance can come with status 200, as JSON or as plain text.
    if (reply.status === 429 || reply.body.includes('You have run over your')) {
      const cause = `the Tiingo plan's allowance is spent (${service.describe(reply)}); wait, or upgrade it.`;
      throw await service.paused(reply.retryAfterMs ?? PAUSE_MS, cause);
    }
    // The gate stays open, so that a worker with the right token need not wait.
    if (reply.status === 401 || reply.status === 403) {
      const cause = `Tiingo refused the token (${service.describe(reply)}); check --tiingo-token.`;
      throw new OutageError(cause, { retryAfterMs: BAD_TOKEN_MS });
    }
    if (reply.status === 404 && jsonOf(reply.body, Refusal)) return null;
    const days = reply.status === 200 ? jsonOf(reply.body, Days) : undefined;
    if (!days) throw service.unexpected(reply, 'daily prices');
    return days.map((day) => ({
      date: day.date.slice(0, 10),
      open: day.open,
      close: day.close,
      adjustedOpen: day.adjOpen,
      adjustedClose: day.adjClose,
      split: day.splitFactor,
      dividend: day.divCash,
    }));
  };
}
