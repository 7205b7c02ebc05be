/** From the fastest to the most exact. A record's answers are filed under these names, so their arithmetic is fixed. */
export const INT8_PRECISIONS = ['int8', 'int8-fine', 'int8-finer'] as const;
export type Int8Precision = (typeof INT8_PRECISIONS)[number];
export type Precision = 'fp32' | 'fp16' | Int8Precision;
export type Device = 'cpu' | 'cuda' | 'webgpu';

interface HubSettings {
  endpoint: string;
  token: string | undefined;
  offline: boolean;
}

export interface HostOptions {
  cacheDir: string;
  hub: HubSettings;
  precision: Precision | 'auto';
  device: Device | 'auto';
  onProgress(step: { label: string; done: number; total: number; unit?: 'bytes' }): void;
  say(line: string): void;
  /** Ends every download and build. A model call has its own signal, so that a worker can drain. */
  signal: AbortSignal;
}

export function isInt8(precision: string): precision is Int8Precision {
  return INT8_PRECISIONS.includes(precision as Int8Precision);
}
