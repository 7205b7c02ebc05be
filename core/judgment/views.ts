import { fittingLength } from '../disclosure/passages.ts';
import { estimateTokens } from '../disclosure/tokens.ts';
import type { AgentSpec } from '../setup.ts';
import type { Agent } from './judgment.ts';
import { withoutControlTokens } from './prompt.ts';

const PLACEHOLDER = '<VIEWS>';
const RATIONALE_TOKENS = 96;
const SHORTER = 0.9;
/** The room that the judge's prompt needs for each voter. */
export const VIEW_TOKENS = RATIONALE_TOKENS + 32;

/** What a voter said, as the judge is told it. */
export interface View {
  agent: Agent;
  label: string;
  rationale: string;
}

/** A line for each voter. A rationale may repeat a disclosure's words, so it can open no tag and end no string. */
export function linesOf(views: View[]): string {
  const lines = views.map(({ agent, label, rationale }) => {
    let words = withoutControlTokens(rationale).replace(/<(?! )/g, '< ');
    while (estimateTokens(JSON.stringify(words)) > RATIONALE_TOKENS)
      words = words.slice(0, fittingLength(words, Math.floor(words.length * SHORTER)));
    return `${agent}: ${label}, because ${JSON.stringify(words)}`;
  });
  return lines.join('\n');
}

/** The judge's prompt about one disclosure. */
export function withViews({ before, after }: AgentSpec['prompt'], lines: string): AgentSpec['prompt'] {
  return { before: before.replace(PLACEHOLDER, () => lines), after: after.replace(PLACEHOLDER, () => lines) };
}
