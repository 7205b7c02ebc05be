import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openWeights } from '../../../workers/inference/checkpoints/weights.ts';
import { GRAPH_FILE } from '../../../workers/inference/graphs/built-graph.ts';
import { GraphWriter } from '../../../workers/inference/graphs/graph-writer.ts';
import { Layers } from '../../../workers/inference/graphs/layers.ts';
import { measureInFp32 } from '../../../workers/inference/process/build-graph.ts';
import { trialsFor } from '../../../workers/inference/proof.ts';
import { openProbe } from '../../../workers/inference/runners/probe.ts';
import { openSession } from '../../../workers/inference/runners/session.ts';
import { scratchFolder } from '../../support/cli.ts';
import { installation } from '../../support/installation.ts';
import { NEVER, testHost } from '../../support/model-host.ts';
import { writeSafetensors, writeTinyChatModel } from '../../support/tiny-models.ts';

/** One huge channel that the next products ignore: harmless in fp32, but it takes all of int8's range. */
function withOutlier(tensors) {
  for (const [name, { values }] of Object.entries(tensors)) {
    if (name.endsWith('_proj.weight')) values.set(values.map((value) => value / 4));
  }
  tensors['model.layers.1.post_attention_layernorm.weight'].values[0] = 1e8;
  for (const part of ['gate', 'up']) {
    const { values, shape } = tensors[`model.layers.1.mlp.${part}_proj.weight`];
    for (let row = 0; row < shape[0]; row++) values[row * shape[1]] = 0;
  }
}

test('a chat model that fails in int8 keeps its largest channels exact, and is never built in fp32', async () => {
  const folder = writeTinyChatModel(scratchFolder(), { change: withOutlier });
  const options = { cacheDir: scratchFolder(), precision: 'auto' };
  const [host, later] = [testHost(options), testHost(options)];
  const { spec, graph } = await (await host.findDecoder(folder)).prepare();
  expect(spec.precision).toBe('int8-fine');
  const [plain, fine] = [...host.said[0].matchAll(/by up to (\d\.\d+)/g)].map(([, gap]) => Number(gap));
  expect(plain).toBeGreaterThan(0.06);
  expect(fine).toBeLessThan(0.06);
  expect(host.steps.filter(({ label }) => label.includes('fp32'))).toEqual([]);
  expect(readdirSync(join(graph.folder, '..')).filter((name) => !name.endsWith('.json'))).toEqual([
    'int8-fine',
  ]);

  expect((await (await later.findDecoder(folder)).prepare()).spec).toEqual(spec);
  expect(later.steps).toEqual([]);
});

test('a record that began in fp32 goes on in it under auto, even with an empty cache', async () => {
  const { folder, start, write, database } = await installation();
  write('rows.jsonl', [
    { ticker: 'ACME', released_at: '2024-05-02T07:00:00-04:00', text: 'Sales rose in the quarter.' },
  ]);
  const model = writeTinyChatModel(join(folder, 'model'), { change: withOutlier });
  const run = async (...flags) => {
    const local = ['--llm-model', model, '--device', 'cpu', '--cache-dir', scratchFolder()];
    const { code, stderr } = await start(['run', 'rows.jsonl', '--rationales', 'none', ...local, ...flags], {
      TRIBUNAL_LLM_URL: undefined,
    }).done;
    expect(code, stderr).toBe(0);
    return stderr;
  };
  await run('--precision', 'fp32');
  expect(await run()).toContain("runs in fp32, so that this record's earlier runs can go on");
  expect(await database.query('select id from tribunal.runs')).toHaveLength(1);
});

test.each([
  [[], ['int8', 'int8-fine', 'int8-finer']],
  [['int8'], ['int8', 'int8-fine', 'int8-finer']],
  [['fp32'], ['int8']],
  [['int8', 'fp32', 'int8-fine'], ['int8']],
  [
    ['int8-fine', 'fp32'],
    ['int8-fine', 'int8-finer'],
  ],
  [
    ['int8', 'int8-finer'],
    ['int8', 'int8-finer'],
  ],
])('after runs in %j, auto tries %j before fp32', (recorded, trials) => {
  expect(trialsFor({ kind: 'decoder' }, 'cpu', recorded)).toEqual(trials);
});

test('a layer at a time gives what the whole fp32 graph gives, with one layer on disk', async () => {
  const folder = writeTinyChatModel(scratchFolder());
  const { graph } = await (await testHost().findDecoder(folder)).prepare();
  const whole = await openProbe(graph, await openSession(join(graph.folder, GRAPH_FILE), 'cpu'));
  const partsOnDisk = [];
  const ask = async () =>
    partsOnDisk.push(readdirSync(graph.folder).filter((name) => name.startsWith('part-')).length);
  const order = { graph, weightPaths: [join(folder, 'model.safetensors')] };
  const { probabilities } = await measureInFp32(order, { signal: NEVER, ask });
  expect(probabilities).toHaveLength(18);
  expect(probabilities.flat()).toEqual((await whole(NEVER)).flat().map((value) => expect.closeTo(value, 4)));
  expect(partsOnDisk).toEqual([1, 1]);
});

test.each([
  ['that bf16 holds', [1.5, -0.25, 3, 2 ** -20]],
  ['that it does not', [1.5, -0.25, 3, 1 + 2 ** -20]],
])("an int8 graph's embeddings keep numbers %s", async (_, numbers) => {
  const folder = scratchFolder();
  const file = join(folder, 'model.safetensors');
  writeSafetensors(file, { table: { shape: [2, 2], values: Float32Array.from(numbers) } });
  const graph = new GraphWriter(folder);
  const rowsOf = await new Layers(graph, await openWeights([file]), 'int8').table('table', [2, 2]);
  graph.output('rows', rowsOf(graph.input('ids', 'INT64', ['ids'])));
  await graph.save(GRAPH_FILE);
  const run = await openSession(join(folder, GRAPH_FILE), 'cpu');
  expect([...(await run({ ids: { values: [0, 1], shape: [2] } })).rows]).toEqual(numbers);
});
