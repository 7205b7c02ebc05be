import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A path inside this package, whether the code runs from source or from `dist/`. */
export function packageFile(...parts: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('#root/package.json')), ...parts);
}

export function aboutPackage(): { version: string; description: string } {
  return JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
}
