import { AGENTS } from '../core/judgment/judgment.ts';
import type { Stage, Standing } from '../core/stage.ts';

/** The stages that can work on a disclosure now. Nothing else knows their order. */
export function advance({ text, judged, predicted, toned }: Standing): Stage[] {
  if (text === 'unread') return ['preprocess'];
  if (text === 'empty') return [];
  const stages: Stage[] = AGENTS.filter((agent) => !judged.includes(agent)).map(
    (agent) => `agent:${agent}` as const,
  );
  if (stages.length === 0 && !predicted) stages.push('aggregate');
  if (toned === false) stages.push('finbert');
  return stages;
}
