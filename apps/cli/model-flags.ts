import type { Option } from 'commander';
import { agentOptions } from './agent-flags.ts';
import { finbertModelOption, localModelOptions } from './local-model-flags.ts';
import { grouped, setting } from './setting.ts';

export function modelOptions(): Option[] {
  return [
    ...grouped('Agents:', agentOptions()),
    ...grouped('Local models:', [
      finbertModelOption(),
      setting('--no-finbert', 'leave out the FinBERT baseline'),
      ...localModelOptions(),
    ]),
  ];
}
