import envPaths from 'env-paths';
import { ModelHost } from '../../workers/inference/model-host.ts';
import type { LocalModelFlags } from '../cli/local-model-flags.ts';
import type { Progress } from './progress.ts';

/** The hub's settings are the variables that its own Python client reads. */
export function createModelHost(flags: LocalModelFlags, progress: Progress, signal: AbortSignal): ModelHost {
  const { HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE = '' } = process.env;
  return new ModelHost({
    cacheDir: flags.cacheDir || envPaths('tribunal', { suffix: '' }).cache,
    hub: {
      endpoint: HF_ENDPOINT || 'https://huggingface.co',
      token: HF_TOKEN?.trim() || undefined,
      offline: /^(1|true|yes|on)$/i.test(HF_HUB_OFFLINE),
    },
    precision: flags.precision,
    device: flags.device,
    onProgress: (step) => progress.update(step),
    say: (line) => progress.say(line),
    signal,
  });
}
