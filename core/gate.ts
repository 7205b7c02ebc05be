/** One rate limit and one pause for an outside service, shared by every worker on every host. */
export interface Gate {
  /** Waits for this request's turn. Throws an OutageError, with the time left, while the service is paused. */
  turn(signal: AbortSignal): Promise<void>;
  pause(ms: number, cause: string): Promise<void>;
}
