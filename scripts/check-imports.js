// Fails when an import goes against the architecture. Type-only and dynamic imports count too.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const LAYERS = ['core', 'db', 'workers', 'apps'];
const PACKAGE_HOMES = {
  commander: 'apps/cli/',
  bullmq: 'workers/queue/',
  ioredis: 'workers/queue/',
  'onnxruntime-node': 'workers/inference/',
  'drizzle-orm': 'db/',
};
/** A stage's definition says how it loads and stores. Its handler, in another file, has no database. */
const DEFINES_A_STAGE = /^workers\/.*\/stage\.ts$/;
const PURE_BUILT_INS = ['node:crypto', 'node:buffer'];
const IMPORT = /(?:\bfrom\s+|\bimport\s*\(?\s*)'([^'\n]+)'/g;

const targetOf = (file, specifier) => posix.join(posix.dirname(file), specifier);

function faultOf(file, specifier) {
  const [layer] = file.split('/');
  if (!specifier.startsWith('.')) {
    const home = PACKAGE_HOMES[specifier.split('/')[0]];
    if (home === 'db/' && DEFINES_A_STAGE.test(file)) return null;
    if (home && !file.startsWith(home)) return `belongs in ${home}`;
    const impure = layer === 'core' && specifier.startsWith('node:') && !PURE_BUILT_INS.includes(specifier);
    return impure ? 'is not pure' : null;
  }
  const target = targetOf(file, specifier);
  const [targetLayer] = target.split('/');
  if (!LAYERS.includes(targetLayer)) return 'is outside the source';
  if (LAYERS.indexOf(targetLayer) > LAYERS.indexOf(layer)) return 'is in a higher layer';
  if (target.startsWith('apps/cli/') && !file.startsWith('apps/cli/')) return 'belongs to the command line';
  const [stage, targetStage] = [file, target].map((path) => /^workers\/stages\/([^/]+)\//.exec(path)?.[1]);
  const crossesStages = stage && targetStage && stage !== targetStage;
  return crossesStages ? 'is another stage' : null;
}

/** One circle for each import that leads back to a file on the way to it. */
function circlesIn(imports) {
  const [circles, finished] = [[], new Set()];
  function visit(file, path) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file]);
    if (path.includes(file) || finished.has(file)) return;
    const own = (imports.get(file) ?? []).filter((specifier) => specifier.startsWith('.'));
    for (const specifier of own) visit(targetOf(file, specifier), [...path, file]);
    finished.add(file);
  }
  for (const file of imports.keys()) visit(file, []);
  return circles;
}

const root = process.argv[2] ?? '.';
const files = LAYERS.flatMap((layer) =>
  readdirSync(posix.join(root, layer), { recursive: true }).map((name) => posix.join(layer, name)),
).filter((file) => file.endsWith('.ts') && !file.includes('node_modules'));

const imports = new Map(
  files.map((file) => {
    const found = readFileSync(posix.join(root, file), 'utf8').matchAll(IMPORT);
    return [file, [...new Set([...found].map(([, specifier]) => specifier))]];
  }),
);

const faults = circlesIn(imports).map((circle) => `an import circle: ${circle.join(' > ')}`);
for (const [file, specifiers] of imports) {
  for (const specifier of specifiers) {
    const fault = faultOf(file, specifier);
    if (fault) faults.push(`${file}: ${specifier} ${fault}`);
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
console.log(`Checked the imports of ${files.length} files.`);
