import {
  OpenAPIRegistry,
  OpenApiGeneratorV31,
  type ResponseConfig,
  type ZodRequestBody,
} from '@asteasolutions/zod-to-openapi';
import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import { aboutPackage } from '../runtime/package-file.ts';
import { type Route, USUAL_BODY_BYTES } from './route.ts';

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
