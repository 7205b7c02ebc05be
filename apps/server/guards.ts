import { createHash, timingSafeEqual } from 'node:crypto';
import type { Request, RequestHandler } from 'express';
import helmet from 'helmet';
import { InputError } from '../../core/errors.ts';
import { isLoopback } from '../../workers/clients/proxy.ts';
import { Refusal } from './failures.ts';

const TOKEN = /^[\x21-\x7e]{16,}$/;

export function checkExposure({ host, token }: { host: string; token?: string }): void {
  const fix = 'set TRIBUNAL_TOKEN to a secret, such as `openssl rand -hex 24` gives.';
  if (token !== undefined && !TOKEN.test(token))
    throw new InputError(`the token needs 16 or more ASCII characters and no spaces; ${fix}`);
  if (token === undefined && !isLoopback(host))
    throw new InputError(`other machines could reach ${host}, so it needs a token; ${fix}`);
}

/** Pages load nothing from elsewhere, and no other site may frame or embed a reply. TLS is a proxy's affair. */
export function safeHeaders(): RequestHandler {
  return helmet({
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: ["'self'"],
        styleSrc: ["'self'", "'unsafe-inline'"],
        imgSrc: ["'self'", 'data:'],
        baseUri: ["'self'"],
        formAction: ["'self'"],
        frameAncestors: ["'none'"],
      },
    },
    xFrameOptions: { action: 'deny' },
    // Under `no-referrer`, a browser sends our own forms with `Origin: null`.
    referrerPolicy: { policy: 'same-origin' },
    strictTransportSecurity: false,
  });
}

/** Another site can point its own name at 127.0.0.1, and is then same-origin with us. Only the Host header tells. */
export const onlyLoopbackNames: RequestHandler = (request, _response, next) => {
  if (isLoopback(request.hostname ?? '')) return next();
  throw new Refusal(
    403,
    'without a token, this server answers only as localhost; use that name, or set TRIBUNAL_TOKEN.',
  );
};

/** A browser sends its remembered password with any site's request. Following a link here is allowed: no GET changes anything. */
export const onlyOwnPages: RequestHandler = (request, _response, next) => {
  const followsLink = request.method === 'GET' && request.get('sec-fetch-dest') === 'document';
  if (followsLink || !isFromAnotherSite(request)) return next();
  throw new Refusal(403, "another site's page may not use this server; open it directly.");
};

/** Over plain HTTP to any host but loopback, a browser leaves Sec-Fetch-Site out, and Origin decides. */
function isFromAnotherSite(request: Request): boolean {
  const [site, origin] = [request.get('sec-fetch-site'), request.get('origin')];
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  return origin !== undefined && URL.parse(origin)?.host !== request.get('host');
}

/** A program sends the token as a bearer. A browser asks for it as a password, with any user name. */
export function onlyWithToken(token: string): RequestHandler {
  const expected = digestOf(token);
  return (request, response, next) => {
    if (timingSafeEqual(digestOf(offeredToken(request)), expected)) return next();
    response.set('WWW-Authenticate', 'Basic realm="Tribunal"');
    throw new Refusal(
      401,
      'the token is missing or wrong; send it as `Authorization: Bearer TOKEN`, or as the password.',
    );
  };
}

function offeredToken(request: Request): string {
  const [, scheme = '', value = ''] =
    /^(bearer|basic) +(\S+)$/i.exec(request.get('authorization') ?? '') ?? [];
  if (scheme.toLowerCase() !== 'basic') return value;
  const pair = Buffer.from(value, 'base64').toString();
  return pair.slice(pair.indexOf(':') + 1);
}

/** Digests have one length, so the comparison tells nothing of the token's. */
function digestOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
