import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

/** True when the process was started with this argument. A zombie has none. */
export async function runsWith(pid: number, argument: string): Promise<boolean> {
  const command =
    process.platform === 'linux'
      ? readFile(`/proc/${pid}/cmdline`, 'utf8')
      : promisify(execFile)('ps', ['-ww', '-o', 'args=', '-p', String(pid)]).then(({ stdout }) => stdout);
  return (await command.catch(() => '')).includes(argument);
}

/** SIGINT is Postgres's fast shutdown: it ends the sessions and writes everything out. */
export async function shutDown(pid: number, argument: string): Promise<void> {
  if (await runsWith(pid, argument)) process.kill(pid, 'SIGINT');
  while (await runsWith(pid, argument)) await sleep(20);
}
