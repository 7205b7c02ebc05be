import { ModelHost } from '../../workers/inference/model-host.ts';
import type { Lifetime } from './lifetime.ts';
import type { Progress } from './progress.ts';
import { cacheFolder, type LocalModelSettings } from './settings/models.ts';

/** The hub's settings are the variables that its own Python client reads. */
export function createModelHost(
  settings: LocalModelSettings,
  progress: Progress,
  { signal, defer }: Lifetime,
): ModelHost {
  const { HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE = '' } = process.env;
  const host = new ModelHost({
    cacheDir: cacheFolder(settings),
    hub: {
      endpoint: HF_ENDPOINT || 'https://huggingface.co',
      token: HF_TOKEN?.trim() || undefined,
      offline: /^(1|true|yes|on)$/i.test(HF_HUB_OFFLINE),
    },
    precision: settings.precision,
    device: settings.device,
    onProgress: (step) => progress.update(step),
    say: (line) => progress.say(line),
    signal,
  });
  defer(() => host.close());
  return host;
}
