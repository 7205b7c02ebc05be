import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';

export interface Child {
  process: ChildProcess;
  /** A message that cannot be sent means that the child is gone, which `ended` reports. */
  send(message: object): void;
  /** Resolves once the process is gone, with how it ended. */
  ended: Promise<string>;
}

/** Starts one of the bundle's programs, such as `workers/stages/preprocess/child-main`, with this process's limit on memory. */
export function startChild(program: string): Child {
  const main = createRequire(import.meta.url).resolve(`#root/dist/${program}.js`);
  const limits = process.execArgv.filter((flag) => /^--max[-_]old[-_]space[-_]size=/.test(flag));
  const child = spawn(process.execPath, [...limits, main], {
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
    // In a process group of its own, a terminal's Ctrl-C reaches only the parent.
    detached: true,
    windowsHide: true,
  });
  let lastWords = '';
  child.stderr?.on('data', (chunk) => {
    lastWords = (lastWords + chunk).slice(-8000);
  });
  const ended = new Promise<string>((resolve) => {
    child.on('error', ({ message }) => resolve(`(${message})`));
    child.on('close', (code, signal) => {
      const said = lastWords.split('\n').find((line) => /error/i.test(line));
      const hint = signal === 'SIGKILL' ? 'the machine may be out of memory' : said?.trim();
      resolve(`(${signal ?? `exit code ${code}`})${hint ? `: ${hint}` : ''}`);
    });
  });
  return { process: child, ended, send: (message) => void child.send?.(message, () => {}) };
}

/** For the child's own program: it lives for exactly as long as its parent. Gives the function that writes to it. */
export function serveParent<Incoming, Outgoing extends object>(
  onMessage: (message: Incoming) => unknown,
): (message: Outgoing) => void {
  process.on('message', onMessage);
  // An orderly exit would wait on a model's threads, and there is nothing to save.
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  // A service manager signals every process of a service, but the parent may still be finishing its jobs.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => {});
  return (message) => void process.send?.(message, () => {});
}
