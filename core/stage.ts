import { AGENTS } from './judgment/judgment.ts';

/** `ingest` and `prices` work for one run. The others work on a disclosure, for every run that has it. */
export type Stage = string;

export const STAGES: Stage[] = [
  'ingest',
  'preprocess',
  ...AGENTS.map((agent) => `agent:${agent}` as const),
  'aggregate',
  'finbert',
  'prices',
];

/** No prediction waits for FinBERT or for prices. */
export function leadsToPrediction(stage: Stage): boolean {
  return stage !== 'finbert' && stage !== 'prices';
}
