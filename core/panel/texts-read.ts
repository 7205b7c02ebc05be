import { partsOf } from '../disclosure/calls/parts.ts';
import type { AgentSpec, Reads } from '../setup.ts';

/** Each text that some of these agents read in place of the cut one. A part that is lacking is empty. */
export function textsRead(cleaned: string, agents: Pick<AgentSpec, 'reads'>[]): Map<Reads, string> {
  const wanted = agents.flatMap(({ reads }) => reads ?? []);
  const parts = wanted.some((reads) => reads !== 'whole') ? partsOf(cleaned) : null;
  return new Map(wanted.map((reads) => [reads, reads === 'whole' ? cleaned : (parts?.[reads] ?? '')]));
}
