export interface Step {
  /** Steps with the same label share a bar. */
  label: string;
  done: number;
  total: number;
  unit?: 'bytes';
  /** How many have been read, where bytes are counted. */
  rows?: number;
}

/** How long work tells its caller what it is doing. */
export interface Progress {
  update(step: Step): void;
  say(line: string): void;
  /** Ends the steps so far. */
  stop(): void;
}

export const UNREPORTED: Progress = { update() {}, say() {}, stop() {} };
