import type { Option } from 'commander';
import { setting } from './setting.ts';

const PRECISIONS = ['auto', 'fp32', 'fp16', 'int8'] as const;
const DEVICES = ['auto', 'cpu', 'cuda', 'webgpu'] as const;

export interface LocalModelFlags {
  cacheDir?: string;
  precision: (typeof PRECISIONS)[number];
  device: (typeof DEVICES)[number];
}

export function localModelOptions(): Option[] {
  return [
    setting(
      '--cache-dir <folder>',
      "where downloaded and built models are kept (default: the user's cache folder)",
    ),
    setting(
      '--precision <kind>',
      'arithmetic of local models; auto takes int8 (CPU) or fp16 (GPU) only where it agrees with fp32',
    )
      .choices(PRECISIONS)
      .default('auto'),
    setting('--device <kind>', 'where local models run; auto takes a GPU if there is one')
      .choices(DEVICES)
      .default('auto'),
  ];
}

export function finbertModelOption(): Option {
  return setting('--finbert-model <name>', 'the tone model: a name on the model hub, or a folder').default(
    'yiyanghkust/finbert-tone',
  );
}
