// Fails when an import goes against the architecture. Type-only and dynamic imports count too.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const LAYERS = ['core', 'db', 'workers', 'apps'];
const PACKAGE_HOMES = {
  bullmq: 'workers/queue/',
  ioredis: 'workers/queue/',
  'onnxruntime-node': 'workers/inference/',
  'drizzle-orm': 'db/',
};
const PURE_BUILT_INS = ['node:crypto', 'node:buffer'];
const IMPORT = /(?:\bfrom\s+|\bimport\s*\(?\s*)'([^'\n]+)'/g;

function faultOf(file, specifier) {
  const [layer] = file.split('/');
  if (!specifier.startsWith('.')) {
    const home = PACKAGE_HOMES[specifier.split('/')[0]];
    if (home && !file.startsWith(home)) return `belongs in ${home}`;
    const impure = layer === 'core' && specifier.startsWith('node:') && !PURE_BUILT_INS.includes(specifier);
    return impure ? 'is not pure' : null;
  }
  const target = posix.join(posix.dirname(file), specifier);
  const [targetLayer] = target.split('/');
  if (!LAYERS.includes(targetLayer)) return 'is outside the source';
  if (LAYERS.indexOf(targetLayer) > LAYERS.indexOf(layer)) return 'is in a higher layer';
  const [stage, targetStage] = [file, target].map((path) => /^workers\/stages\/([^/]+)\//.exec(path)?.[1]);
  const crossesStages = stage && targetStage && stage !== targetStage;
  return crossesStages ? 'is another stage' : null;
}

const root = process.argv[2] ?? '.';
const files = LAYERS.flatMap((layer) =>
  readdirSync(posix.join(root, layer), { recursive: true }).map((name) => posix.join(layer, name)),
).filter((file) => file.endsWith('.ts') && !file.includes('node_modules'));

for (const file of files) {
  for (const [, specifier] of readFileSync(posix.join(root, file), 'utf8').matchAll(IMPORT)) {
    const fault = faultOf(file, specifier);
    if (!fault) continue;
    console.error(`${file}: ${specifier} ${fault}`);
    process.exitCode = 1;
  }
}
console.log(`Checked the imports of ${files.length} files.`);
