import type { Lifetime } from '../../runtime/lifetime.ts';

/** After a `warning` the work goes on, with less. A `skipped` part is not in use. */
export interface Finding {
  status: 'ok' | 'skipped' | 'warning' | 'failed';
  /** What was found and, if it is wrong, how to fix it. */
  detail: string;
}

export interface Surroundings {
  /** Its signal also fires when the check's time is up. */
  lifetime: Lifetime;
  /** The last line said is shown if the check runs out of time. */
  say(line: string): void;
}

export interface Check {
  name: string;
  /** The flag or variable to look at when it gives no answer. */
  setting: string;
  /** What it throws is a failure. It may have findings about several things, each under its own name. */
  run(surroundings: Surroundings): AsyncIterable<Finding & { about?: string }>;
}
