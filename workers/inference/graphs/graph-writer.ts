import { appendFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  type AttributeProtoSchema,
  AttributeProto_AttributeType as AttributeType,
  TensorProto_DataType as DataType,
  ModelProtoSchema,
  type NodeProtoSchema,
  TensorProto_DataLocation,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from 'onnx-buf';

const DATA_FILE = 'weights.bin';
const PAGE_BYTES = 4096;
const RUNTIME_DOMAIN = 'com.microsoft';

/** The name of a tensor in the graph. */
export type Value = string;
/** A Uint16Array holds the bits of fp16 numbers, unless it is said to be bf16. */
type Numbers = Float32Array | Uint16Array | Int8Array | Uint8Array | BigInt64Array;
/** A number is an integer; a real number is wrapped, as ONNX tells the two apart. */
type Attributes = Record<string, number | number[] | { float: number }>;

/** Writes an ONNX graph into a folder. Weights go straight to disk, so memory holds one at a time. */
export class GraphWriter {
  private readonly nodes: MessageInitShape<typeof NodeProtoSchema>[] = [];
  private readonly tensors: MessageInitShape<typeof TensorProtoSchema>[] = [];
  private readonly inputs: MessageInitShape<typeof ValueInfoProtoSchema>[] = [];
  private readonly outputs: MessageInitShape<typeof ValueInfoProtoSchema>[] = [];
  private dataBytes = 0;

  constructor(private readonly folder: string) {}

  input(name: string, type: 'FLOAT' | 'INT64', shape: (number | string)[]): Value {
    const dim = shape.map((size) => ({
      value:
        typeof size === 'string'
          ? { case: 'dimParam' as const, value: size }
          : { case: 'dimValue' as const, value: BigInt(size) },
    }));
    const tensorType = { elemType: DataType[type], shape: { dim } };
    this.inputs.push({ name, type: { value: { case: 'tensorType', value: tensorType } } });
    return name;
  }

  output(name: string, value: Value): void {
    this.nodes.push({ opType: 'Identity', input: [value], output: [name] });
    this.outputs.push({ name, type: { value: { case: 'tensorType', value: { elemType: DataType.FLOAT } } } });
  }

  /** `type` is an ONNX operator, or one of the runtime's own as `com.microsoft.Name`. */
  op(type: string, inputs: Value[], attributes: Attributes = {}): Value {
    return this.opWithOutputs(1, type, inputs, attributes)[0] as Value;
  }

  opWithOutputs(count: number, type: string, input: Value[], attributes: Attributes): Value[] {
    const opType = type.replace(`${RUNTIME_DOMAIN}.`, '');
    const name = `${opType}_${this.nodes.length}`;
    const output = Array.from({ length: count }, (_, index) => `${name}_${index}`);
    const attribute = Object.entries(attributes).map(([key, value]) => attributeOf(key, value));
    this.nodes.push({
      name,
      opType,
      domain: opType === type ? '' : RUNTIME_DOMAIN,
      input,
      output,
      attribute,
    });
    return output;
  }

  /** As in ONNX, 0 keeps a dimension and -1 takes the rest. */
  reshape(value: Value, shape: number[]): Value {
    return this.op('Reshape', [value, this.integers(shape)]);
  }

  cast(value: Value, type: 'FLOAT' | 'FLOAT16'): Value {
    return this.op('Cast', [value], { to: DataType[type] });
  }

  number(value: number): Value {
    return this.constant(Float32Array.of(value), []);
  }

  integers(values: number[], shape = [values.length]): Value {
    return this.constant(BigInt64Array.from(values, BigInt), shape);
  }

  constant(values: Numbers, shape: number[]): Value {
    return this.addTensor(values, shape, { rawData: bytesOf(values) });
  }

  /** Stored outside the graph's file, which cannot pass 2 GB, and on a page boundary so that it can be mapped. */
  async weight(values: Numbers, shape: number[], type?: 'BFLOAT16'): Promise<Value> {
    const place = { location: DATA_FILE, offset: this.dataBytes, length: values.byteLength };
    const padding = new Uint8Array((PAGE_BYTES - (values.byteLength % PAGE_BYTES)) % PAGE_BYTES);
    await appendFile(join(this.folder, DATA_FILE), bytesOf(values));
    await appendFile(join(this.folder, DATA_FILE), padding);
    this.dataBytes += values.byteLength + padding.length;
    return this.addTensor(values, shape, {
      ...(type && { dataType: DataType[type] }),
      dataLocation: TensorProto_DataLocation.EXTERNAL,
      externalData: Object.entries(place).map(([key, value]) => ({ key, value: String(value) })),
    });
  }

  async save(file: string): Promise<void> {
    await writeFile(join(this.folder, file), this.toBytes());
  }

  toBytes(): Uint8Array {
    const model = create(ModelProtoSchema, {
      irVersion: 10n,
      opsetImport: [
        { domain: '', version: 21n },
        { domain: RUNTIME_DOMAIN, version: 1n },
      ],
      graph: {
        name: 'model',
        node: this.nodes,
        initializer: this.tensors,
        input: this.inputs,
        output: this.outputs,
      },
    });
    return toBinary(ModelProtoSchema, model);
  }

  private addTensor(
    values: Numbers,
    shape: number[],
    data: MessageInitShape<typeof TensorProtoSchema>,
  ): Value {
    const name = `tensor_${this.tensors.length}`;
    this.tensors.push({ dataType: dataTypeOf(values), ...data, name, dims: shape.map(BigInt) });
    return name;
  }
}

function attributeOf(name: string, value: Attributes[string]): MessageInitShape<typeof AttributeProtoSchema> {
  if (typeof value === 'number') return { name, type: AttributeType.INT, i: BigInt(value) };
  if (Array.isArray(value)) return { name, type: AttributeType.INTS, ints: value.map(BigInt) };
  return { name, type: AttributeType.FLOAT, f: value.float };
}

function dataTypeOf(values: Numbers): DataType {
  if (values instanceof Float32Array) return DataType.FLOAT;
  if (values instanceof Uint16Array) return DataType.FLOAT16;
  if (values instanceof BigInt64Array) return DataType.INT64;
  return values instanceof Int8Array ? DataType.INT8 : DataType.UINT8;
}

function bytesOf(values: Numbers): Uint8Array<ArrayBuffer> {
  return new Uint8Array(values.buffer as ArrayBuffer, values.byteOffset, values.byteLength);
}
