import { expect, onTestFinished, test } from 'vitest';
import { openServerModel } from '../../../../workers/clients/llm/open-server.ts';
import { ServerConnection } from '../../../../workers/clients/llm/server-connection.ts';
import { modelServer } from '../../../support/desk.ts';

const { signal } = new AbortController();

test('a live question gets the next free slot, ahead of those that were waiting', async () => {
  const server = await modelServer();
  const connection = new ServerConnection({ url: server.url, timeoutSeconds: 60 });
  onTestFinished(() => connection.close());
  const choice = { flags: {}, wantedTokens: 9216, concurrency: 1 };
  const { ask } = await openServerModel(connection, choice, { signal, seconds: 2, onWait() {} });
  const askOf = (text, isLive) => ask({ before: '', text, after: '', isLive }, signal);
  server.behave = () => {
    server.behave = undefined;
    asked.push(askOf('live', true));
  };
  const asked = ['first', 'second', 'third'].map((text) => askOf(text));
  await Promise.all(asked);
  expect(server.calls.map(({ prompt }) => prompt)).toEqual(['first', 'live', 'second', 'third']);
});
