import { z } from 'zod';
import { argument, Count, Switch, Text } from '../../../core/setting.ts';

export const RegressionSettings = z.object({
  judgments: argument('file', 'take the rows from this table or results folder, with no database', Text, {
    conflicts: ['run', 'from', 'to', 'live', 'target', 'prices', 'windows', 'abnormal', 'factors'],
  }),
  run: argument(
    'name',
    'take them from this backfill or run (default: the latest); repeat for each',
    z.array(z.string()).optional(),
    { unsplit: true },
  ),
  overlap: argument(
    'days',
    'the trading days that the outcome spans (default: what a name such as car_2_60 says, else 1)',
    Count.optional(),
  ),
  latex: argument('', 'print the table as LaTeX', Switch, { conflicts: ['json'] }),
});
export type RegressionSettings = z.infer<typeof RegressionSettings>;
