export type Precision = 'fp32' | 'fp16' | 'int8';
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
