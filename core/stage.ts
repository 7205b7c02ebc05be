import { AGENTS, type Agent } from './judgment/judgment.ts';

/** `ingest` and `prices` work for one run. The others work on a disclosure, for every run that has it. */
export type Stage = 'ingest' | 'prices' | 'preprocess' | `agent:${Agent}` | 'finbert' | 'aggregate';

export const STAGES: Stage[] = [
  'ingest',
  'preprocess',
  ...AGENTS.map((agent) => `agent:${agent}` as const),
  'aggregate',
  'finbert',
  'prices',
];

/** What is already stored for one disclosure under one set-up. */
export interface Standing {
  /** `empty`: it was cleaned, and had no words. */
  text: 'unread' | 'empty' | 'read';
  judged: Agent[];
  predicted: boolean;
  /** Null when the run has no FinBERT baseline. */
  toned: boolean | null;
}

/** No prediction waits for FinBERT or for prices. */
export function leadsToPrediction(stage: Stage): boolean {
  return stage !== 'finbert' && stage !== 'prices';
}

export function agentOf(stage: Stage): Agent {
  return stage.slice('agent:'.length) as Agent;
}
