import { type Dispatcher, request } from 'undici';

/**
 * As much of `fetch` as the OpenAI client uses for a JSON reply. A whole one, with its web streams, costs more
 * than all the rest of a call. It follows no redirect, so a prompt goes only to the address that was given.
 */
export function plainFetch(dispatcher: Dispatcher): typeof fetch {
  return async (url, { method = 'GET', headers, body, signal } = {}) => {
    const reply = await request(String(url), {
      dispatcher,
      method,
      headers: headers as Headers,
      body: body as string,
      signal,
    });
    const response = {
      url,
      ok: reply.statusCode >= 200 && reply.statusCode < 300,
      status: reply.statusCode,
      headers: new Headers(reply.headers as Record<string, string>),
    };
    // Read here, so that the connection is free whatever the client does with the reply.
    const text = await reply.body.text();
    return { ...response, text: async () => text, json: async () => JSON.parse(text) } as Response;
  };
}
