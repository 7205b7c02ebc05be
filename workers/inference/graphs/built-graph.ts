import type { Architecture, Decoder } from '../architecture.ts';
import type { Device, Precision } from '../host-options.ts';

export const GRAPH_FILE = 'model.onnx';
/**
 * Raise it when a change to the graphs or the probes must rebuild what users have cached. A change to a precision's
 * arithmetic needs a new precision instead, or one key would hold two kinds of answer.
 */
export const GRAPH_VERSION = 4;

/** A folder with a graph, its weights and a copy of the tokenizer's files: all that a model needs to run. */
export interface BuiltGraph<A extends Architecture = Architecture> {
  folder: string;
  architecture: A;
  device: Device;
  precision: Precision;
}

/** Whether a decoder's key-value cache stays on its device between passes. Node's runtime offers that only for WebGPU. */
export function keepsCache({ architecture, device }: Pick<BuiltGraph, 'architecture' | 'device'>): boolean {
  return architecture.kind === 'decoder' && device === 'webgpu';
}

/** The outputs that make up a decoder's cache. Each has an input, with `past_` before its name. */
export function cacheNames({ layers }: Decoder): string[] {
  return Array.from({ length: layers }, (_, layer) => [`keys_${layer}`, `values_${layer}`]).flat();
}
