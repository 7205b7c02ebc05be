import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder, startTribunal, tribunal } from '../support/cli.ts';
import { modelServer, readCsv } from '../support/desk.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';

// npm hands the checkout's settings to what it starts, and a user's install has none of them.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(cache|registry)$)|ONNXRUNTIME_)/.test(name),
  ),
);
const shell = (cwd, script) => promisify(execFile)('bash', ['-ec', script], { cwd, env });

/** A repository of the working tree as it is now, so that the check needs no commit and leaves dist/ alone. */
async function repository() {
  const folder = scratchFolder();
  await shell(
    folder,
    `git init
     git --work-tree='${resolve()}' add --all
     git -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit --message=Snapshot
     git checkout .`,
  );
  return folder;
}

/** Closed to other users and hidden, as ~/.nvm can be. */
async function installedBy(command) {
  const cwd = join(scratchFolder(), '.hidden folder', 'desk');
  mkdirSync(cwd, { recursive: true });
  await shell(cwd, `npm init --yes && ${command} --prefer-offline --no-audit`);
  return cwd;
}

async function expectToWork(cwd) {
  const home = join(cwd, 'node_modules', 'disclosure-tribunal');
  const examples = join(home, 'examples');
  const notices = readFileSync(join(home, 'dist', 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const name of ['bullmq', 'PDF.js']) expect(notices).toContain(`Name: ${name}`);
  await shell(cwd, 'npx --no tribunal init');

  const server = await modelServer();
  const installed = {
    cwd,
    main: join(cwd, 'node_modules', '.bin', 'tribunal'),
    env: {
      TRIBUNAL_DATA_DIR: 'data',
      TRIBUNAL_CACHE_DIR: 'cache',
      TRIBUNAL_LLM_URL: server.url,
      TRIBUNAL_FINBERT_MODEL: writeTinyFinbert(join(cwd, 'tone'), { logits: [0, 0, 5] }),
    },
  };
  const files = [join(examples, 'disclosures'), '--prices', join(examples, 'prices.csv')];
  const { code, stderr } = await tribunal(['run', ...files], installed);
  expect(code, stderr).toBe(0);
  const predictions = readCsv(join(cwd, 'results', 'predictions.csv'));
  expect(predictions.length).toBeGreaterThanOrEqual(38);
  expect(server.callCount).toBe(3 * predictions.length);
  const judgments = readCsv(join(cwd, 'results', 'judgments.csv'));
  expect(new Set(judgments.map((row) => row.finbert_label))).toEqual(new Set(['negative']));
  expect(readFileSync(join(cwd, 'results', 'report.html'), 'utf8')).toContain('<svg');

  const { child, output, done } = startTribunal(['serve', '--port', '0'], installed);
  onTestFinished(() => child.kill() && done);
  await vi.waitFor(() => expect(output.stdout, output.stderr).toContain('Listening'), { timeout: 60_000 });
  const [origin] = /http:\/\/127\.0\.0\.1:\d+/.exec(output.stdout);
  for (const page of ['/', '/queues/']) await expectServedWhole(origin + page);
}

async function expectServedWhole(url) {
  const page = await fetch(url);
  expect(page.status, url).toBe(200);
  const links = (await page.text()).matchAll(/<(?:link|script|img)\b[^>]*\b(?:href|src)="([^"]+)"/g);
  const files = [...links].map(([, link]) => new URL(link, url).href);
  expect(files).toEqual(
    expect.arrayContaining([expect.stringMatching(/\.css/), expect.stringMatching(/\.js/)]),
  );
  for (const file of files) {
    const { status, headers, body } = await fetch(file);
    await body.cancel();
    expect([status, headers.get('content-type')], file).toEqual([200, expect.not.stringContaining('html')]);
  }
}

test('the package works when installed from `npm pack`, even with no install script', async () => {
  const checkout = await repository();
  symlinkSync(resolve('node_modules'), join(checkout, 'node_modules'));
  await shell(checkout, 'npm pack');
  await expectToWork(await installedBy(`npm install --ignore-scripts '${checkout}'/*.tgz`));
});

test('the package works when installed from a git URL', async () => {
  const url = `git+file://${await repository()}`;
  await expectToWork(await installedBy(`ONNXRUNTIME_NODE_INSTALL=skip npm install '${url}'`));
});
