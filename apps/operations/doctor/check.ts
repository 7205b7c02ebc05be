import type { Database } from '../../../db/database.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import type { DoctorSettings } from '../../runtime/settings/services.ts';

/** After a `warning` the work goes on, with less. A `skipped` part is not in use. */
export interface Diagnosis {
  status: 'ok' | 'skipped' | 'warning' | 'failed';
  /** What was found and, if it is wrong, how to fix it. */
  detail: string;
}

export interface Surroundings {
  options: DoctorSettings;
  /** Has the database, once its check has found the tables up to date. */
  record: { db?: Database };
  /** Its signal also fires when the check's time is up. */
  lifetime: Lifetime;
  /** The last line said is shown if the check runs out of time. */
  say(line: string): void;
}

export interface Check {
  name: string;
  /** The flag or variable to look at when it gives no answer. */
  setting: string;
  /** What it throws is a failure. It may have diagnoses about several things, each under its own name. */
  run(surroundings: Surroundings): Diagnoses;
}

export type Diagnoses = AsyncGenerator<Diagnosis & { about?: string }>;
