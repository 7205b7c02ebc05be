import { z } from 'zod';
import { AGGREGATORS, methodOf } from '../../../core/aggregator/aggregator.ts';
import { MIN_TEST_ROWS } from '../../../core/evaluation/shortfalls.ts';
import { accuracyRange, figure } from '../../../core/report/numbers.ts';
import { CONCLUSIONS, type FitRecord } from '../../../core/run.ts';
import type { Queries } from '../../../db/database.ts';
import { findPromoted, listAggregators } from '../../../db/results/aggregators.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { TargetName } from '../../../workers/price-files/price-settings.ts';

/** Users read this as JSON. */
export const AggregatorVersion = z.object({
  version: z.int(),
  promoted: z.boolean(),
  target: TargetName,
  method: z.enum(AGGREGATORS),
  models: z.array(z.string()).describe("The agents' models, which a worker must serve."),
  runs: z.array(z.string()),
  created_at: z.string(),
  all_rows: z.boolean().describe('Fitted again on all rows. The test figures are of the fit before that.'),
  train_rows: z.int(),
  test_rows: z.int(),
  fitted_through: z.string().nullable().describe('The last return that its coefficients were fitted to.'),
  returns_through: z.string().nullable().describe('The last return that it was fitted to or tested on.'),
  test_balanced_accuracy: z.number().nullable(),
  test_interval: z.tuple([z.number(), z.number()]).nullable(),
  verdict: z.enum(CONCLUSIONS).nullable(),
});
export type AggregatorVersion = z.output<typeof AggregatorVersion>;

/** Newest first. */
export async function aggregatorVersions(db: Queries): Promise<AggregatorVersion[]> {
  const [promoted, specs] = [await findPromoted(db), new Specs()];
  const versions: AggregatorVersion[] = [];
  for (const { id, target, runs, createdAt, record, model, setup } of await listAggregators(db)) {
    const { agents } = await specs.setup(db, setup);
    versions.push({
      version: id,
      promoted: id === promoted?.id,
      target,
      method: methodOf(model),
      models: [...new Set(Object.values(agents).map((agent) => agent.model.name))].sort(),
      runs,
      created_at: createdAt.toISOString(),
      all_rows: record.allRows ?? false,
      train_rows: record.trainRows,
      test_rows: record.testRows,
      fitted_through: record.fittedThrough ?? null,
      returns_through: record.through,
      test_balanced_accuracy: record.testBalancedAccuracy,
      test_interval: record.testInterval ?? null,
      verdict: conclusionOf(record),
    });
  }
  return versions;
}

/** Null where it was not stored, and the count of rows does not settle it. */
export function conclusionOf({ outcome, testRows }: FitRecord): AggregatorVersion['verdict'] {
  return outcome ?? (testRows < MIN_TEST_ROWS ? 'inconclusive' : null);
}

/** A version's test figure with its interval, and what follows from them. */
export function testResultOf(fit: AggregatorVersion): [figures: string, verdict: string] {
  const interval = fit.test_interval ? accuracyRange(fit.test_interval) : 'no interval';
  const verdict = fit.verdict === 'inconclusive' ? 'no verdict' : (fit.verdict ?? 'verdict unknown');
  return [
    `${figure(fit.test_balanced_accuracy)} (${interval})`,
    verdict.replace('_', ' ') + (fit.all_rows ? ', before the refit' : ''),
  ];
}
