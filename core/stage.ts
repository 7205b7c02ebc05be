import type { Agent } from './judgment/judgment.ts';

export type Stage = 'preprocess' | `agent:${Agent}` | 'finbert' | 'aggregate';

/** What is already stored for one disclosure under one set-up. */
export interface Standing {
  /** `empty`: it was cleaned, and had no words. */
  text: 'unread' | 'empty' | 'read';
  judged: Agent[];
  predicted: boolean;
  /** Null when the run has no FinBERT baseline. */
  toned: boolean | null;
}

export function agentOf(stage: Stage): Agent {
  return stage.slice('agent:'.length) as Agent;
}
