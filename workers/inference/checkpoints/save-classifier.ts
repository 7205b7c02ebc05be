import { appendFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Encoder } from '../architecture.ts';
import type { Head } from '../head/head.ts';
import { type Checkpoint, readSettings, tokenizerFiles, weightFiles } from './checkpoint.ts';
import { encoderShapes, HEADS, prefixIn } from './encoder-tensors.ts';
import { elementCount, type StoredTensor } from './stored-tensor.ts';
import { openWeights } from './weights.ts';

const CLASSES = { bert: 'BertForSequenceClassification', roberta: 'RobertaForSequenceClassification' };
/** These would describe the old head, or the old type of number. */
const OUTDATED_SETTINGS = ['num_labels', '_num_labels', 'torch_dtype', 'auto_map'];

/** Writes a checkpoint's encoder and tokenizer under a new head, as transformers would save them. */
export async function saveClassifier(
  { checkpoint, architecture }: { checkpoint: Checkpoint; architecture: Encoder },
  head: Head,
  folder: string,
): Promise<void> {
  const { family, width } = architecture;
  const [copied, weighty] = [tokenizerFiles(checkpoint), await weightFiles(checkpoint)];
  await checkpoint.fetch([...copied, ...weighty]);
  const weights = await openWeights(weighty.map((file) => join(checkpoint.folder, file)));
  const prefix = prefixIn(weights, architecture);
  const tensors = new Map<string, StoredTensor>(
    encoderShapes(architecture).map(([name, shape]) => [
      `${family}.${name}`,
      { shape, read: () => weights.read(prefix + name, shape) },
    ]),
  );
  const add = (name: string, values: number[], ...shape: number[]): unknown =>
    tensors.set(name, { shape, read: async () => Float32Array.from(values) });
  const { pooler, classifier } = HEADS[family];
  const diagonal = head.scales.flatMap((scale, row) => head.scales.map((_, at) => (at === row ? scale : 0)));
  add(`${pooler}.weight`, diagonal, width, width);
  add(`${pooler}.bias`, head.shifts, width);
  add(`${classifier}.weight`, head.weights.flat(), head.labels.length, width);
  add(`${classifier}.bias`, head.biases, head.labels.length);
  await writeSafetensors(join(folder, 'model.safetensors'), tensors);
  for (const file of copied)
    await writeFile(join(folder, file), await readFile(join(checkpoint.folder, file)));

  // Last, so that a folder whose saving was cut short is no model.
  const config = await readSettings(checkpoint.folder, 'config.json');
  for (const key of OUTDATED_SETTINGS) delete config[key];
  Object.assign(config, {
    architectures: [CLASSES[family]],
    model_type: family,
    dtype: 'float32',
    problem_type: 'single_label_classification',
    id2label: { ...head.labels },
    label2id: Object.fromEntries(head.labels.map((label, at) => [label, at])),
  });
  await writeFile(join(folder, 'config.json'), `${JSON.stringify(config, null, 2)}\n`);
}

async function writeSafetensors(path: string, tensors: Map<string, StoredTensor>): Promise<void> {
  const header: Record<string, unknown> = { __metadata__: { format: 'pt' } };
  let end = 0;
  for (const [name, { shape }] of tensors) {
    const start = end;
    end += elementCount(shape) * Float32Array.BYTES_PER_ELEMENT;
    header[name] = { dtype: 'F32', shape, data_offsets: [start, end] };
  }
  const json = JSON.stringify(header);
  // Spaces align the numbers that follow.
  const padded = json.padEnd(Math.ceil(json.length / 8) * 8);
  await writeFile(path, [BigUint64Array.of(BigInt(padded.length)), padded], { flag: 'wx' });
  for (const { read } of tensors.values()) {
    const { buffer, byteOffset, byteLength } = await read();
    await appendFile(path, new Uint8Array(buffer, byteOffset, byteLength));
  }
}
