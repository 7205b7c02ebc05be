import type { ErrorRequestHandler, Request } from 'express';
import type { Logger } from 'pino';
import prettyBytes from 'pretty-bytes';
import { ZodError, type z } from 'zod';
import { InputError, NotFoundError, OutageError, rootCauseOf } from '../../core/errors.ts';
import { Interrupted } from '../runtime/lifetime.ts';
import { forCallers } from './advice.ts';

const LONGEST_MESSAGE = 1000;

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
};

type HttpFault = { status?: number; expose?: boolean; limit?: number };

/** A request that is turned down with a status of its own. */
export class Refusal extends Error {
  override name = 'Refusal';

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Every failure is `{"error": sentence}`. */
export function replyWithFailure(log: Logger): ErrorRequestHandler {
  return (error, request, response, _next) => {
    const { status, message } = failureOf(error, request, log);
    const hint = error instanceof ZodError ? '; see /api/openapi.json.' : '';
    response.status(status).json({ error: message + hint });
  };
}

/** What a caller is told of an error. An unforeseen one is told only to the log. */
export function failureOf(
  error: unknown,
  { path }: Request,
  log: Logger,
): Pick<Refusal, 'status' | 'message'> {
  const refusal = refusalOf(error);
  if (!refusal) log.error({ path, cause: rootCauseOf(error) }, 'request failed');
  const { status, message } =
    refusal ?? new Refusal(500, "the request failed; the server's log has the cause.");
  return { status, message: forCallers(message.slice(0, LONGEST_MESSAGE)) };
}

export function faultsIn({ issues }: ZodError): string {
  const faults = issues.map((issue) => {
    const [{ path }, message] = [issue, inPlainWords(issue)];
    // A place in a list means nothing to someone who typed it in one field.
    const field = path.filter((part) => typeof part === 'string').join('.');
    return field ? `${field}: ${message}` : message;
  });
  return [...new Set(faults)].slice(0, 3).join('; ');
}

/** A schema's own message stands. The validator's are written for programmers. */
function inPlainWords(issue: z.core.$ZodIssue): string {
  if (!/^(Invalid|Too (big|small))\b/.test(issue.message)) return issue.message;
  const bound = (side: string, limit: number | bigint, origin: string): string =>
    origin === 'string' || origin === 'array'
      ? `must have ${side} ${limit} ${origin === 'string' ? 'character' : 'value'}${limit === 1 ? '' : 's'}`
      : `must be ${side} ${limit}`;
  switch (issue.code) {
    case 'invalid_value':
      return `must be ${issue.values.join(' or ')}`;
    case 'too_big':
      return bound(issue.inclusive === false ? 'less than' : 'at most', issue.maximum, issue.origin);
    case 'too_small':
      return bound(issue.inclusive === false ? 'more than' : 'at least', issue.minimum, issue.origin);
    case 'invalid_type':
      if (issue.message.endsWith('undefined')) return 'is missing';
      return `must be ${TYPE_NAMES[issue.expected] ?? `of the type ${issue.expected}`}`;
    default:
      return 'is not written as it should be';
  }
}

function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof NotFoundError) return new Refusal(404, error.message);
  if (error instanceof InputError) return new Refusal(400, error.message);
  if (error instanceof OutageError) return new Refusal(503, error.message);
  if (error instanceof Interrupted)
    return new Refusal(503, 'the server is stopping; send the same request again.');
  if (error instanceof ZodError) return new Refusal(400, faultsIn(error));
  // The body parser marks the caller's faults with `expose`, and the router throws a URIError for a bad path.
  const { status = 400, expose, limit, message } = error as Error & HttpFault;
  if (!expose && !(error instanceof URIError)) return undefined;
  if (limit)
    return new Refusal(status, `what was sent is over the limit of ${prettyBytes(limit)}; send it in parts.`);
  return new Refusal(status, `the request cannot be read (${message}).`);
}
