import { z } from 'zod';
import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { count } from '../../../core/report/numbers.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import type { Database } from '../../../db/database.ts';
import { listExcluded, listFailed, type Stretch } from '../../../db/runs/left-out.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { RunStatus } from '../../operations/runs/status.ts';
import { pathWith, runPath } from '../paths.ts';
import { subheading } from './parts.ts';
import { problemsTable, stepNames } from './run-parts.ts';

const LISTED_ROWS = 100;

/** How many rows of each list to pass over. */
const Skipped = z.coerce.number().int().nonnegative().catch(0);
export const Places = z.object({ failed: Skipped, excluded: Skipped });
type Places = z.infer<typeof Places>;

/** Each row of a run that failed or was left out, with its cause. */
export async function causes(db: Database, run: Run, status: RunStatus, places: Places): Promise<Content> {
  // One more than is shown tells whether there are more.
  const stretch = (list: keyof Places): Stretch => ({ limit: LISTED_ROWS + 1, offset: places[list] });
  const failed = status.failures.length > 0 ? await listFailed(db, run, stretch('failed')) : [];
  const excluded = status.excluded > 0 ? await listExcluded(db, run, stretch('excluded')) : [];
  const list = (which: keyof Places, title: string, rows: Problem[], advice: string): Content => {
    const [first, shown] = [places[which], rows.slice(0, LISTED_ROWS)];
    const link = (text: string, skipped: number): Content =>
      html`<a href="${pathWith(runPath(run.name), { [which]: String(skipped) })}#${which}">${text}</a>`;
    const paging = html`<p class="actions"><span class="faint">These are numbers ${count(first + 1)} to ${count(first + shown.length)}.</span>
${first > 0 && link('Earlier rows', Math.max(0, first - LISTED_ROWS))} ${rows.length > LISTED_ROWS && link('Later rows', first + LISTED_ROWS)}</p>`;
    return (
      rows.length > 0 && [
        html`<div id="${which}">${subheading(title, advice)}</div>`,
        problemsTable(title, shown),
        (first > 0 || rows.length > LISTED_ROWS) && paging,
      ]
    );
  };
  return [
    list(
      'failed',
      'What failed',
      failed.map(({ stages, cause, ...row }) => ({
        ...row,
        problem: `${stepNames(stages)} failed: ${cause}`,
      })),
      'The report goes without these rows. Mend the cause and press Retry, which repeats only what failed.',
    ),
    list(
      'excluded',
      'Rows left out',
      excluded,
      "These rows are excluded. The number after a file's name is the row in a spreadsheet. If you mend them and submit the files again, you pay only for them.",
    ),
  ];
}
