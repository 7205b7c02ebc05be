import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { findFinbert } from '../../../workers/stages/finbert/finbert.ts';
import { scratchFolder, startTribunal } from '../../support/cli.ts';
import { preparedFinbert, scoreText, testHost } from '../../support/model-host.ts';
import { writeTinyFinbert } from '../../support/tiny-models.ts';

function modelProcesses() {
  return execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes('child-main.js'))
    .map((line) => line.trim().split(/\s+/, 2).map(Number));
}
const childrenOf = (parent) => modelProcesses().flatMap(([pid, ppid]) => (ppid === parent ? [pid] : []));

test('Ctrl-C in the middle of scoring ends the model process too', async () => {
  const input = join(scratchFolder(), 'releases.jsonl');
  const rows = Array.from({ length: 20_000 }, (_, at) => ({
    ticker: 'ACME',
    released_at: '2024-05-02T07:00:00-04:00',
    text: `Revenue rose to $${at} in the quarter.`,
  }));
  writeFileSync(input, rows.map((row) => JSON.stringify(row)).join('\n'));
  const model = [
    '--finbert-model',
    writeTinyFinbert(scratchFolder()),
    '--precision',
    'fp32',
    '--device',
    'cpu',
  ];
  const { child, output, done } = startTribunal(['tone', input, '--cache-dir', scratchFolder(), ...model]);
  await vi.waitFor(() => expect(output.stdout).not.toBe(''), { timeout: 60_000 });
  const started = childrenOf(child.pid);
  expect(started).toHaveLength(1);
  child.kill('SIGINT');
  await done;
  expect(child.signalCode).toBe('SIGINT');
  await vi.waitFor(() => expect(modelProcesses().map(([pid]) => pid)).not.toContain(started[0]), {
    timeout: 20_000,
  });
});

test('a build that is stopped leaves no graph, and the next one succeeds', async () => {
  const folder = writeTinyFinbert(scratchFolder());
  const cacheDir = scratchFolder();
  const stopping = new AbortController();
  const onProgress = ({ done }) => done > 0 && stopping.abort(new Error('Stopped.'));
  const options = { cacheDir, precision: 'auto' };
  await expect(preparedFinbert(folder, { ...options, signal: stopping.signal, onProgress })).rejects.toThrow(
    'Stopped.',
  );
  expect(readdirSync(join(cacheDir, 'graphs'), { recursive: true })).toHaveLength(1);
  const finbert = await preparedFinbert(folder, options);
  expect((await scoreText(finbert, 'We expect to default.')).sentences).toHaveLength(1);
});

test('after the stop signal a model still answers, so that a worker can drain', async () => {
  const stopping = new AbortController();
  const finbert = await preparedFinbert(writeTinyFinbert(scratchFolder()), { signal: stopping.signal });
  const scoring = scoreText(finbert, 'We expect to default.');
  stopping.abort();
  expect((await scoring).sentences).toHaveLength(1);
});

test('a model process that dies fails its call with the cause, and the next call gets a new one', async () => {
  const finbert = await (await findFinbert(testHost(), writeTinyFinbert(scratchFolder()))).prepare();
  await scoreText(finbert, 'Revenue rose in the quarter.');
  const [pid] = childrenOf(process.pid);
  process.kill(pid, 'SIGSTOP');
  const failing = scoreText(finbert, 'We expect to default.');
  await new Promise((resolve) => setTimeout(resolve, 50));
  process.kill(pid, 'SIGKILL');
  await expect(failing).rejects.toThrow(/SIGKILL.*out of memory/);
  expect((await scoreText(finbert, 'We expect to default.')).sentences).toHaveLength(1);
});
