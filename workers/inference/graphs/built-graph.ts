import type { Architecture } from '../architecture.ts';
import type { Device, Precision } from '../host-options.ts';

export const GRAPH_FILE = 'model.onnx';
/** Beside an fp32 graph: the same one with the further output `squares`, which measures its activations for int8. */
export const METERED_FILE = 'metered.onnx';
/** Raise it when a change to the graphs or the probes must rebuild what users have cached. */
export const GRAPH_VERSION = 4;

/** A folder with a graph, its weights and a copy of the tokenizer's files: all that a model needs to run. */
export interface BuiltGraph<A extends Architecture = Architecture> {
  folder: string;
  architecture: A;
  device: Device;
  precision: Precision;
}
