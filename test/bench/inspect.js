// Times `tribunal inspect` and a peer on the same EDGAR submissions. Build first.
//   node test/bench/inspect.js FILINGS_FOLDER PYTHON PEER_SCRIPT [EVERY_NTH_FILE]
// The peer takes files as arguments, and prints JSON whose `seconds` leaves out its start-up.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../../dist/apps/cli/main.js', import.meta.url));
const [folder, python, peerScript, every = '1'] = process.argv.slice(2);
if (!peerScript) {
  console.error('usage: node test/bench/inspect.js FILINGS_FOLDER PYTHON PEER_SCRIPT [EVERY_NTH_FILE]');
  process.exit(2);
}

/** Node cannot read a child's CPU time, so the shell reports it. */
function timed(command) {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const options = { maxBuffer: 2 ** 30, env: { ...process.env, LC_NUMERIC: 'C' } };
  const { status, stdout, stderr } = spawnSync('bash', ['-c', script, 'bash', ...command], options);
  if (status !== 0) throw new Error(`${command.slice(0, 2).join(' ')} failed:\n${stderr}`);
  const [wall, user, system] = stderr.toString().trim().split('\n').at(-1).split(' ').map(Number);
  return { wall, cpu: user + system, lines: stdout.toString().trim().split('\n') };
}

const files = readdirSync(folder, { recursive: true })
  .filter((name) => name.endsWith('.txt'))
  .sort()
  .filter((_, index) => index % Number(every) === 0)
  .map((name) => join(folder, name));
const megabytes = files.reduce((sum, path) => sum + statSync(path).size, 0) / 1e6;

const ours = timed([process.execPath, CLI, 'inspect', '--json', ...files]);
if (ours.lines.length !== files.length)
  throw new Error(`inspect read ${ours.lines.length} of ${files.length} files`);
const peer = timed([python, peerScript, ...files]);
const { seconds, characters } = JSON.parse(peer.lines.at(-1));

const row = (inspect, other) => ({
  inspect: +inspect.toFixed(2),
  peer: +other.toFixed(2),
  ratio: +(other / inspect).toFixed(1),
});
const ourCharacters = ours.lines.reduce((sum, line) => sum + JSON.parse(line).text.length, 0);
console.log(
  `${files.length} files, ${megabytes.toFixed(0)} MB; characters of text: inspect ${ourCharacters}, peer ${characters}`,
);
console.table({
  'wall seconds': row(ours.wall, peer.wall),
  "wall seconds, less the peer's start-up": row(ours.wall, seconds),
  'CPU seconds': row(ours.cpu, peer.cpu),
});
