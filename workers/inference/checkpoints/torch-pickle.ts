import { readFile } from 'node:fs/promises';
import { unzipSync } from 'fflate';
import pickleparser from 'pickleparser';
import { elementCount, type StoredTensor, toFloats } from './stored-tensor.ts';

interface NumberType {
  name: string;
  bytes: number;
}

const STORAGE_TYPES = new Map<string, NumberType>([
  ['torch.FloatStorage', { name: 'F32', bytes: 4 }],
  ['torch.HalfStorage', { name: 'F16', bytes: 2 }],
  ['torch.BFloat16Storage', { name: 'BF16', bytes: 2 }],
  ['torch.LongStorage', { name: 'I64', bytes: 8 }],
]);
/** The older format opens with a pickled number too long for the parser. */
const LEGACY_MAGIC = Buffer.from('80028a0a6cfc9c46f9206aa850192e', 'hex');

interface Storage {
  type: NumberType;
  bytes: Uint8Array;
}
type Storages = Map<string, Storage>;
type Tensors = Map<string, StoredTensor>;

/** Reads `pytorch_model.bin` as data: a pickle that names anything but tensors and dictionaries is refused. */
export async function readTorchPickle(path: string): Promise<Tensors> {
  const file = await readFile(path);
  const tensors = file.subarray(0, LEGACY_MAGIC.length).equals(LEGACY_MAGIC)
    ? readLegacy(file)
    : readZip(file);
  if (!(tensors instanceof Map)) throw new Error('it holds no dictionary of tensors');
  return tensors;
}

function readZip(file: Buffer): Tensors {
  if (file.toString('latin1', 0, 2) !== 'PK') throw new Error('it is not a PyTorch checkpoint');
  // Every entry lies in one folder, whose name varies.
  const entries = new Map(
    Object.entries(unzipSync(file)).map(([name, bytes]) => [name.replace(/^[^/]*\//, ''), bytes]),
  );
  const entry = (name: string): Uint8Array => {
    const bytes = entries.get(name);
    if (!bytes) throw new Error(`it has no ${name}`);
    return bytes;
  };
  const storages: Storages = new Map();
  const tensors = parserInto(storages).parse<Tensors>(entry('data.pkl'));
  for (const [key, storage] of storages) storage.bytes = entry(`data/${key}`);
  return tensors;
}

/** Four pickles (version, system, tensors, storage keys), then each storage behind its element count. */
function readLegacy(file: Buffer): Tensors {
  const storages: Storages = new Map();
  const parser = parserInto(storages);
  const reader = new pickleparser.BufferReader(file.subarray(LEGACY_MAGIC.length));
  parser.read(reader);
  parser.read(reader);
  const tensors = parser.read<Tensors>(reader);
  for (const key of parser.read<string[]>(reader)) {
    const storage = storages.get(key);
    if (!storage) throw new Error(`no tensor uses its storage ${key}`);
    storage.bytes = reader.bytes(reader.uint64() * storage.type.bytes) as Uint8Array;
  }
  return tensors;
}

function parserInto(storages: Storages): pickleparser.Parser {
  return new pickleparser.Parser({
    unpicklingTypeOfDictionary: 'Map',
    nameResolver: { resolve: (module, name) => standInFor(`${module}.${name}`) },
    persistentResolver: {
      resolve(id: unknown): Storage {
        const [, typeOf, key] = id as [string, () => NumberType, string];
        const storage = storages.get(key) ?? { type: typeOf(), bytes: new Uint8Array() };
        storages.set(key, storage);
        return storage;
      },
    },
  });
}

function standInFor(name: string): (...args: never[]) => unknown {
  const type = STORAGE_TYPES.get(name);
  if (type) return () => type;
  if (name === 'collections.OrderedDict') return () => new Map();
  if (name === 'torch._utils._rebuild_tensor_v2') return viewOf;
  if (name === 'torch._utils._rebuild_parameter') return (tensor: StoredTensor) => tensor;
  throw new Error(`it asks to run ${name}, and nothing in a model's files is ever run`);
}

function viewOf(storage: Storage, offset: number, shape: number[], strides: number[]): StoredTensor {
  async function read(): Promise<Float32Array> {
    // The copy aligns the numbers, which the older format does not.
    const stored = toFloats(new Uint8Array(storage.bytes), storage.type.name);
    const [rows = 1, columns = 1] = shape;
    const [rowStride = 0, columnStride = 0] = strides;
    const values = new Float32Array(elementCount(shape));
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) {
        const value = stored[offset + row * rowStride + column * columnStride];
        if (value === undefined) throw new Error('a tensor reaches past its storage');
        values[row * columns + column] = value;
      }
    }
    return values;
  }
  return { shape, read };
}
