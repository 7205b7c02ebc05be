import { readdirSync } from 'node:fs';
import { defineConfig } from 'rolldown';

const NATIVE = ['onnxruntime-node', 'msgpackr-extract'];
const READS_ITS_OWN_FILES = /^@bull-board\//;
// Our dependencies ask for these only where they are installed, or only in ways that we do not use.
const OPTIONAL = ['pg-native', '@valkey/valkey-glide', 'canvas', 'supports-color'];
const CHILD_PROGRAMS = ['apps', 'workers']
  .flatMap((layer) => readdirSync(layer, { recursive: true }).map((name) => `${layer}/${name}`))
  .filter((path) => path.endsWith('-main.ts'));

/** Node takes over a second to load our dependencies file by file. Bundled, a command reads a few files. */
export default defineConfig({
  input: Object.fromEntries(
    ['apps/cli/main.ts', ...CHILD_PROGRAMS].map((path) => [path.replace(/\.ts$/, ''), path]),
  ),
  platform: 'node',
  // Its default entry hides what it requires from a bundler.
  resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
  external: [...NATIVE, READS_ITS_OWN_FILES, ...OPTIONAL],
  output: { dir: 'dist', chunkFileNames: 'chunks/[name].js', comments: false },
});
