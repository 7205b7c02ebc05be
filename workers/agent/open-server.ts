import { setTimeout as sleep } from 'node:timers/promises';
import type { CountTokens } from '../../core/disclosure/disclosure.ts';
import { InputError, OutageError } from '../../core/errors.ts';
import type { Ask } from '../../core/judgment/judgment.ts';
import type { ModelSpec } from '../../core/setup.ts';
import { describeServer } from './describe-server.ts';
import { type Pace, ServerAgent } from './server-agent.ts';
import { RequestFailure, type ServerConnection } from './server-connection.ts';
import { serverTokenizer } from './server-tokenizer.ts';

const DEFAULT_CONCURRENCY = 32;
const BUSY_TRIES = 150;
const BUSY_PAUSE_MS = 2000;

/** An agent's model, wherever it runs. */
export interface AgentModel {
  spec: ModelSpec;
  /** Null where nothing says. */
  contextTokens: number | null;
  /** Null where the model's tokenizer cannot be had. */
  countTokens: CountTokens | null;
  /** How many disclosures keep it busy. */
  concurrency: number;
  /** Where it runs, for people. */
  device: string;
  ask: Ask;
}

export interface ServerChoice {
  model: string | undefined;
  /** The flags that set this model and address, for messages. */
  flags: { model: string; url: string };
  concurrency: number | undefined;
  timeoutSeconds: number;
  pace?: Pace | undefined;
}

/** A wrong address, key or model name fails here, before any work. A server that is still loading is waited for. */
export async function openServerModel(
  server: ServerConnection,
  choice: ServerChoice,
  { signal, say }: { signal: AbortSignal; say(line: string): void },
): Promise<AgentModel> {
  for (let tries = 1; ; tries++) {
    try {
      const facts = await describeServer(server, { model: choice.model, flag: choice.flags.model }, signal);
      const concurrency = choice.concurrency ?? facts.slots ?? DEFAULT_CONCURRENCY;
      return {
        spec: facts.spec,
        contextTokens: facts.contextTokens,
        countTokens: await serverTokenizer(server, facts.spec, signal),
        concurrency,
        device: server.address,
        ask: new ServerAgent(server, facts.spec, { ...choice, concurrency }).ask,
      };
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      const busy = error.status === 503 || error.status === 429;
      if (!busy || tries === BUSY_TRIES) throw explain(error, server.address, choice.flags.url);
      if (tries === 1) say(`Waiting for the server at ${server.address} (${error.message}).`);
      await sleep(BUSY_PAUSE_MS, undefined, { signal });
    }
  }
}

function explain({ status, message }: RequestFailure, address: string, flag: string): Error {
  if (status === 401 || status === 403) {
    const variable = `TRIBUNAL_${flag.slice('--'.length, -'-url'.length).toUpperCase()}_KEY`;
    return new InputError(`the server at ${address} refused the key (${message}); set ${variable}.`);
  }
  if (status !== undefined && status < 500) {
    const cause = status === 404 ? 'it lists no models' : message;
    return new InputError(
      `${address} is not an OpenAI-compatible API (${cause}); check ${flag}, which usually ends in /v1.`,
    );
  }
  if (/wrong version number|packet length too long/.test(message))
    return new InputError(`${address} does not speak HTTPS; begin ${flag} with http://.`);
  return new OutageError(
    `cannot reach the model server at ${address} (${message}); start it, or check ${flag}.`,
  );
}
