import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import type { Config } from '../architecture.ts';

/** A model's own files, on a hub or in a folder. */
export interface Checkpoint {
  name: string;
  /** The files at its top level. */
  files: string[];
  /** Where `fetch` puts them. */
  folder: string;
  fetch(files: string[]): Promise<void>;
  /** Changes whenever one of `files` does. */
  revision(files: string[]): Promise<string>;
}

const TOKENIZER_SETTINGS = ['tokenizer_config.json', 'special_tokens_map.json', 'chat_template.jinja'];
const SHARD_INDEX = 'model.safetensors.index.json';
const shardIndex = z.object({ weight_map: z.record(z.string(), z.string()) });

export function tokenizerFiles({ name, files }: Checkpoint): string[] {
  const vocabulary = ['tokenizer.json', 'vocab.txt'].find((file) => files.includes(file));
  if (!vocabulary) {
    throw new InputError(
      `${name} has no tokenizer.json or vocab.txt; save its tokenizer beside its weights.`,
    );
  }
  const extras = vocabulary === 'vocab.txt' ? ['added_tokens.json'] : [];
  return [vocabulary, ...[...TOKENIZER_SETTINGS, ...extras].filter((file) => files.includes(file))];
}

export async function weightFiles(checkpoint: Checkpoint): Promise<string[]> {
  const { name, files } = checkpoint;
  if (files.includes('model.safetensors')) return ['model.safetensors'];
  if (files.includes(SHARD_INDEX)) return shardsOf(checkpoint);
  if (files.includes('pytorch_model.bin')) return ['pytorch_model.bin'];
  throw new InputError(
    `${name} has no model.safetensors or pytorch_model.bin; name a model as transformers saves it.`,
  );
}

async function shardsOf(checkpoint: Checkpoint): Promise<string[]> {
  await checkpoint.fetch([SHARD_INDEX]);
  const index = shardIndex.safeParse(await readSettings(checkpoint.folder, SHARD_INDEX));
  if (!index.success) throw new InputError(`${SHARD_INDEX} of ${checkpoint.name} lists no weights.`);
  const shards = [...new Set(Object.values(index.data.weight_map))].sort();
  const missing = shards.find((shard) => !checkpoint.files.includes(shard));
  if (missing) throw new InputError(`${checkpoint.name} lacks ${missing}; copy the whole model again.`);
  return shards;
}

/** One of a model's JSON files. One that the model does not have sets nothing. */
export async function readSettings(folder: string, file: string): Promise<Config> {
  const path = join(folder, file);
  if (!existsSync(path)) return {};
  const text = await readFile(path, 'utf8');
  try {
    return z.looseObject({}).parse(JSON.parse(text));
  } catch {
    throw new InputError(`${path} is not a JSON object; copy the model again.`);
  }
}
