import { counted } from '../../../core/report/numbers.ts';
import { note } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import type { MissingRationales } from '../../../db/results/rationales.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { whyUnasked } from '../../operations/runs/ask-rationales.ts';
import { disclosurePath } from '../paths.ts';
import { postButton, problem } from './parts.ts';

const STANDS = 'No label or probability changes.';

/** The offer to ask for a row's missing rationales, or how the asking stands. */
export async function rationaleRequest(
  pipeline: Pipeline,
  run: Run,
  row: PredictedRow,
  { agents, wereAskedFor }: MissingRationales,
): Promise<{ content: Content; isWaiting: boolean }> {
  if (agents.length === 0) {
    const answers = Object.values({ ...row.judgments, ...row.others });
    const isLacking = answers.some(
      ({ rationale, confidenceSource }) => !rationale && confidenceSource !== 'absent',
    );
    const why =
      'Where a rationale is still missing, the model wrote none, or gave another label this time. The first label stands.';
    return { content: wereAskedFor && isLacking && note(why), isWaiting: false };
  }
  if (agents.some(({ state }) => state === 'ready')) {
    const obstacle = await whyUnasked(pipeline, run, { agents });
    const asking = html`<p class="note" aria-busy="true">Asking for ${counted(agents.length, 'rationale')}. ${STANDS}</p>`;
    return { content: obstacle ? problem(obstacle) : asking, isWaiting: true };
  }
  const error = agents.find(({ state }) => state === 'failed')?.error;
  const content = html`${error ? problem(`asking for the rationales failed: ${error}`) : null}
<div class="actions">${postButton(`${disclosurePath(row)}/rationales`, 'Ask for the rationales')}
<span class="note">This run went without them. The model is asked again for ${counted(agents.length, 'agent')}, at the run's cost. ${STANDS}</span></div>`;
  return { content, isWaiting: false };
}
