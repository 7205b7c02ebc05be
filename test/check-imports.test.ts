import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from './support/cli.ts';

function check(files) {
  const root = scratchFolder();
  for (const folder of ['core', 'db', 'workers', 'apps', ...Object.keys(files).map(dirname)])
    mkdirSync(join(root, folder), { recursive: true });
  for (const [file, source] of Object.entries(files)) writeFileSync(join(root, file), source);
  return spawnSync(process.execPath, ['scripts/check-imports.js', root], { encoding: 'utf8' });
}

test.each([
  ['core/a.ts', "import type { B } from '../db/b.ts';", 'higher layer'],
  ['core/a.ts', "import { readFile } from 'node:fs';", 'not pure'],
  ['workers/stages/agent/a.ts', "await import('../finbert/b.ts');", 'is another stage'],
  ['apps/a.ts', "import { Queue } from 'bullmq';", 'belongs in workers/queue'],
  ['apps/server/a.ts', "import type { Option } from 'commander';", 'belongs in apps/cli'],
  ['apps/server/a.ts', "import type { B } from '../cli/b.ts';", 'belongs to the command line'],
])('the import check refuses %s with %s', (file, source, fault) => {
  expect(check({ [file]: source })).toMatchObject({ status: 1, stderr: expect.stringContaining(fault) });
});

test('the import check refuses a circle through types and dynamic imports, but not two ways to one file', () => {
  const files = {
    'apps/a.ts': "import { b } from './b.ts';\nimport { c } from './c.ts';",
    'apps/b.ts': "import type { C } from './c.ts';",
  };
  expect(check({ ...files, 'apps/c.ts': '' })).toMatchObject({ status: 0, stderr: '' });
  expect(check({ ...files, 'apps/c.ts': "await import('./a.ts');" })).toMatchObject({
    status: 1,
    stderr: 'an import circle: apps/a.ts > apps/b.ts > apps/c.ts > apps/a.ts\n',
  });
});
