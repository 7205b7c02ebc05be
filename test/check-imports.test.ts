import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from './support/cli.ts';

test.each([
  ['core/a.ts', "import type { B } from '../db/b.ts';", 'higher layer'],
  ['core/a.ts', "import { readFile } from 'node:fs';", 'not pure'],
  ['workers/stages/agent/a.ts', "await import('../finbert/b.ts');", 'is another stage'],
  ['apps/a.ts', "import { Queue } from 'bullmq';", 'belongs in workers/queue'],
])('the import check refuses %s with %s', (file, source, fault) => {
  const root = scratchFolder();
  for (const folder of ['core', 'db', 'workers', 'apps', dirname(file)])
    mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(join(root, file), source);
  const { status, stderr } = spawnSync(process.execPath, ['scripts/check-imports.js', root], {
    encoding: 'utf8',
  });
  expect(stderr).toContain(fault);
  expect(status).toBe(1);
});
