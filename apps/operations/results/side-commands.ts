import { execFile } from 'node:child_process';
import pLimit from 'p-limit';
import type { Lifetime } from '../../runtime/lifetime.ts';

export interface CommandResult {
  output: string;
  /** Null if it succeeded. */
  failure: string | null;
}

export interface RecordPlace {
  databaseUrl?: string | undefined;
  dataDir: string;
}

export type SideCommand = (args: string[]) => Promise<CommandResult>;

/**
 * Runs Tribunal's own commands on this process's record, one at a time. An evaluation takes seconds of processor
 * and much memory, and here it would hold up every request and lose the workers their claims.
 */
export function sideCommands({ databaseUrl = '', dataDir }: RecordPlace, lifetime: Lifetime): SideCommand {
  // In the environment, since any user of the host can read a process's arguments.
  const env = { ...process.env, DATABASE_URL: databaseUrl, TRIBUNAL_DATA_DIR: dataDir };
  const inTurn = pLimit(1);
  const run: SideCommand = (args) =>
    new Promise((resolve) => {
      lifetime.signal.throwIfAborted();
      const command = [process.argv[1] as string, ...args];
      const child = execFile(process.execPath, command, { env }, (error, output, told) => {
        lifetime.signal.removeEventListener('abort', stop);
        const cause = /^error: (.*)/m.exec(told)?.[1] ?? `it was stopped (${error?.signal ?? error?.code}).`;
        resolve({ output, failure: error && cause });
      });
      const stop = (): boolean => child.kill();
      lifetime.signal.addEventListener('abort', stop);
    });
  lifetime.defer(() => inTurn(() => {}));
  return (args) => inTurn(run, args);
}
