import { isUtf8 } from 'node:buffer';
import { json, type RequestHandler, Router } from 'express';
import { z } from 'zod';
import { Refusal } from './failures.ts';

export const USUAL_BODY_BYTES = 1_000_000;

/** One endpoint. Its schemas check requests, and also make the OpenAPI document. */
export interface Route<
  Params extends z.ZodObject = z.ZodObject,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Reply extends z.ZodType = z.ZodType,
> {
  name: string;
  method: 'get' | 'post';
  /** With parameters as OpenAPI writes them: `/runs/{name}`. */
  path: string;
  summary: string;
  params?: Params;
  query?: Query;
  body?: Body;
  bodyBytes?: number;
  reply: Reply;
  handle(input: {
    params: z.output<Params>;
    query: z.output<Query>;
    body: z.output<Body>;
  }): Promise<z.input<Reply>>;
}

/** Ties the handler's types to the schemas. */
export function route<
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Reply extends z.ZodType,
>(definition: Route<Params, Query, Body, Reply>): Route {
  return definition as Route;
}

export function routerOf(routes: Route[]): Router {
  const router = Router();
  for (const each of routes) {
    const parsers = each.body ? jsonBody(each.bodyBytes ?? USUAL_BODY_BYTES) : [];
    router[each.method](each.path.replace(/\{(\w+)\}/g, ':$1'), ...parsers, handlerOf(each));
  }
  return router;
}

function handlerOf({ params, query = z.strictObject({}), body, handle }: Route): RequestHandler {
  return async (request, response) => {
    const input = {
      params: params?.parse(request.params) ?? {},
      query: query.parse(request.query),
      body: body?.parse(request.body),
    };
    response.set('Cache-Control', 'no-store').json(await handle(input));
  };
}

function jsonBody(limit: number): RequestHandler[] {
  const requireJson: RequestHandler = (request, _response, next) => {
    if (request.is('json')) return next();
    throw new Refusal(415, 'the body must be JSON; send it with `Content-Type: application/json`.');
  };
  // The parser would turn other bytes into replacement characters, and the agents would read those.
  const verify = (_request: unknown, _response: unknown, bytes: Buffer): void => {
    if (!isUtf8(bytes)) throw new Refusal(400, 'the body is not UTF-8; encode it so.');
  };
  return [requireJson, json({ limit, verify })];
}
