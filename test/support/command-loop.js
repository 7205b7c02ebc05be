// Runs the built `tribunal` again for each command that its parent sends, with its modules loaded only once.
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';

const [node, , main, endMark] = process.argv;
const SIGNALS = ['SIGINT', 'SIGTERM'];
const ignore = () => {};

let program;
while (true) {
  const [{ args, env, cwd }] = await once(process, 'message');
  for (const name of SIGNALS) process.off(name, ignore);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [node, main, ...args];

  // Loading it carries out the first command.
  if (program) await program.main();
  else program = await import(pathToFileURL(main));
  // A command that leaves a connection or a timer open hangs here, as it would on its own.
  await once(process, 'beforeExit');

  // A signal may be on its way to the command that has just ended.
  for (const name of SIGNALS) process.on(name, ignore);
  for (const stream of [process.stdout, process.stderr]) stream.write(`${endMark}${process.exitCode ?? 0}\n`);
  process.exitCode = undefined;
}
