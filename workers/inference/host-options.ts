export type Precision = 'fp32' | 'int8';

export interface HubSettings {
  endpoint: string;
  token: string | undefined;
  offline: boolean;
}

export interface HostOptions {
  cacheDir: string;
  hub: HubSettings;
  precision: Precision | 'auto';
  onProgress(step: { label: string; done: number; total: number; unit?: 'bytes' }): void;
  say(line: string): void;
  /** Ends every download, build and model call of the host. */
  signal: AbortSignal;
}
