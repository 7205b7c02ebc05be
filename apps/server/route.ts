import { isUtf8 } from 'node:buffer';
import {
  OpenAPIRegistry,
  OpenApiGeneratorV31,
  type ResponseConfig,
  type ZodRequestBody,
} from '@asteasolutions/zod-to-openapi';
import { json, type RequestHandler, Router } from 'express';
import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import { TARGETS } from '../../core/market/target.ts';
import { aboutPackage } from '../runtime/package-file.ts';
import { PeriodSettings } from '../runtime/settings/runs.ts';
import { FilingSettings } from '../runtime/settings/sources.ts';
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

const Failure = z.object({ error: z.string().describe('The cause, and the fix.') }).meta({ id: 'Failure' });

export function openApiDocument(routes: Route[], basePath: string): object {
  const registry = new OpenAPIRegistry();
  registry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  for (const route of routes) {
    const { name, method, path, summary, params, query, body, bodyBytes = USUAL_BODY_BYTES, reply } = route;
    registry.registerPath({
      operationId: name,
      method,
      path: basePath + path,
      summary,
      request: {
        params,
        query,
        body: body && { required: true, ...jsonOf(body, `At most ${prettyBytes(bodyBytes)}.`) },
      },
      responses: { 200: jsonOf(reply, 'Done.'), default: jsonOf(Failure, 'Refused, or failed.') },
    });
  }
  const { version, description } = aboutPackage();
  return new OpenApiGeneratorV31(registry.definitions).generateDocument({
    openapi: '3.1.0',
    info: { title: 'Tribunal', version, description },
    security: [{ token: [] }],
  });
}

function jsonOf(schema: z.ZodType, description: string): ResponseConfig & ZodRequestBody {
  return { description, content: { 'application/json': { schema } } };
}

// What several routes take.

export const TargetParameter = z.enum(TARGETS);
export const DayParameter = PeriodSettings.shape.from.unwrap();
export const ItemParameter = FilingSettings.shape.items.unwrap().element;
export const TickerParameter = z
  .string()
  .regex(/^[A-Za-z0-9][A-Za-z0-9./-]{0,15}$/, 'must be a ticker, such as AAPL');
