import { InputError, OutageError } from '../../core/errors.ts';
import type { Stage } from '../../core/stage.ts';
import { PROVIDERS } from '../../workers/clients/prices/names.ts';
import type { Pipeline } from '../../workers/queue/next-tasks.ts';
import { INGEST_QUEUE, pricesQueue } from '../../workers/queue/queue-names.ts';
import { Runner, type RunnerHost, type Startable } from '../../workers/queue/runner.ts';
import { ingestJob, pricesJob } from '../../workers/queue/source-jobs.ts';
import { downloadWith, type FetchSubmission } from '../../workers/stages/ingest/download.ts';
import { labelWith } from '../../workers/stages/prices/label.ts';
import type { SourceOptions } from './sources.ts';
import { openEdgar, openPriceProvider } from './sources.ts';

// The shared rate limit sets the pace. These only cover the time that a reply takes.
const INGEST_CONCURRENCY = 6;
const PRICES_CONCURRENCY = 3;

export function sourceRunners(pipeline: RunnerHost, stages: Stage[], flags: SourceOptions): Startable[] {
  const runners: Startable[] = [];
  if (stages.includes('ingest')) {
    const handle = downloadWith(submissionFetcher(pipeline, flags));
    const service = { queue: INGEST_QUEUE, concurrency: INGEST_CONCURRENCY, handle };
    runners.push(new Runner(pipeline, ingestJob, [{ ...service, stage: 'ingest' }]));
  }
  if (stages.includes('prices')) {
    const services = PROVIDERS.filter((name) => name !== 'tiingo' || flags.tiingoToken).map((name) => ({
      stage: 'prices' as const,
      queue: pricesQueue(name),
      concurrency: PRICES_CONCURRENCY,
      handle: labelWith(openPriceProvider(pipeline.db, name, flags)),
    }));
    runners.push(new Runner(pipeline, pricesJob, services));
  }
  return runners;
}

/** A host without a contact address still serves its other roles, and says why it downloads nothing. */
function submissionFetcher({ db }: Pipeline, flags: SourceOptions): FetchSubmission {
  try {
    const edgar = openEdgar(db, flags);
    return (filing, signal) => edgar.submission(filing, signal);
  } catch (error) {
    if (!(error instanceof InputError) || flags.edgarContact) throw error;
    return () => Promise.reject(new OutageError(error.message));
  }
}
