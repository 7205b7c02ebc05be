import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

// onnxruntime-node's script downloads GPU files from NuGet, and fails the install where that is unreachable. npm 11
// obeys allowScripts in package.json. npm 10, which comes with Node 20 and 22, runs the scripts that the lock file marks.
test('`npm ci` runs no script of onnxruntime-node; after updating it, delete its hasInstallScript again', () => {
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
  expect(packages['node_modules/onnxruntime-node']).not.toHaveProperty('hasInstallScript');
});
