import { statSync } from 'node:fs';
import { InputError } from '../../../core/errors.ts';
import type { HostOptions } from '../host-options.ts';
import type { Checkpoint } from './checkpoint.ts';
import { folderCheckpoint } from './folder-checkpoint.ts';
import { hubCheckpoint } from './hub-checkpoint.ts';

const HUB_NAME = /^(?<name>\w[\w.-]*\/\w[\w.-]*)(?:@(?<revision>\w[\w./-]*))?$/;

export async function findCheckpoint(nameOrFolder: string, options: HostOptions): Promise<Checkpoint> {
  const onDisk = statSync(nameOrFolder, { throwIfNoEntry: false });
  if (onDisk?.isDirectory()) return folderCheckpoint(nameOrFolder, options);
  if (onDisk)
    throw new InputError(`${nameOrFolder} is a file; name the folder that holds the model's config.json.`);
  const { name, revision = 'main' } = HUB_NAME.exec(nameOrFolder)?.groups ?? {};
  if (name) return hubCheckpoint(name, revision, options);
  throw new InputError(
    `There is no model folder ${nameOrFolder}; name a folder, or a model on the hub as OWNER/NAME.`,
  );
}
