import { CALL_PARTS, type CallPart, type CallTurn } from '../../../core/disclosure/calls/parts.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { agentName } from '../../../core/report/names.ts';
import { count, signedFigure } from '../../../core/report/numbers.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import { agentsOf, type Setup } from '../../../core/setup.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import { partAnchor } from './marked-text.ts';
import { listTable } from './parts.ts';

const MEANINGS: Record<CallPart, string> = {
  remarks: 'what management had prepared',
  questions: 'what the analysts asked',
  answers: 'what management replied',
};

export function callParts(turns: CallTurn[], { finbertParts }: PredictedRow, setup: Setup): Content {
  const rows = CALL_PARTS.map((part) => {
    const own = turns.filter((turn) => turn.part === part);
    const words = own.flatMap(({ paragraphs }) => paragraphs.flatMap((paragraph) => paragraph.split(' ')));
    const readers = agentsOf(setup).filter((agent) => memberOf(setup.agents, agent).reads === part);
    const name = html`<b>${agentName(part)}</b>`;
    return [
      html`${own.length > 0 ? html`<a href="#${partAnchor(part)}">${name}</a>` : name}<small>${own.length > 0 ? MEANINGS[part] : 'this call has none'}</small>`,
      count(own.length),
      count(words.length),
      signedFigure(finbertParts?.[part] ?? null),
      readers.map(agentName).join(', ') || html`<span class="faint">none</span>`,
    ];
  });
  const head = ['Part', '#Turns', '#Words', '#Tone', 'Agents that read only this'];
  return html`<h2>The parts of the call</h2>${listTable('The parts of the call', head, rows)}`;
}
