import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { V8_FLAGS } from './v8-flags.ts';

const LOOP = fileURLToPath(new URL('command-loop.js', import.meta.url));
const END_MARK = randomUUID();
const ENDING = new RegExp(`${END_MARK}(\\d+)\n$`);
const STREAMS = ['stdout', 'stderr'];
const MOST_IDLE = 3;

const idle = [];

/**
 * Most of a short command's processor time goes to loading and compiling the program. So a process whose command has
 * ended takes the next one. It has one command at a time, and real output, signals and child processes.
 */
export function startInReusedProcess(main, args, { env, cwd = process.cwd() }) {
  const host =
    idle.pop() ??
    spawn(process.execPath, [...V8_FLAGS, LOOP, main, END_MARK], {
      env,
      stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
    });
  const output = { stdout: '', stderr: '' };
  const signals = [];
  let hasEnded = false;
  const child = {
    pid: host.pid,
    exitCode: null,
    signalCode: null,
    kill: (signal) => !hasEnded && signals.push(signal) > 0 && host.kill(signal),
  };

  const done = new Promise((resolve) => {
    const end = (code, signalCode = null) => {
      hasEnded = true;
      Object.assign(child, { exitCode: code, signalCode });
      host.off('close', end);
      for (const name of STREAMS) host[name].removeAllListeners('data');
      resolve({ code, ...output });
    };
    host.on('close', end);
    const ended = new Set();
    for (const name of STREAMS) {
      host[name].setEncoding('utf8').on('data', (chunk) => {
        output[name] += chunk;
        const ending = ENDING.exec(output[name].slice(-100));
        if (!ending) return;
        output[name] = output[name].slice(0, -ending[0].length);
        if (ended.add(name).size < STREAMS.length) return;
        end(Number(ending[1]));
        // A second signal sets a timer that ends the process.
        const isSound = signals.length < 2 && !signals.includes('SIGKILL');
        if (isSound && idle.length < MOST_IDLE) idle.push(host);
        else host.kill('SIGKILL');
      });
    }
  });
  host.send({ args, env, cwd });
  return { child, output, done };
}
