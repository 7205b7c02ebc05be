/** Lets work run side by side, and one piece of work run with no other beside it. Turns are taken in order. */
export class SharedLock {
  private readonly running = new Set<Promise<unknown>>();
  private lastAlone: Promise<unknown> = Promise.resolve();

  run<T>(alone: boolean, work: () => Promise<T>): Promise<T> {
    const before = alone ? Promise.all([this.lastAlone, ...this.running]) : this.lastAlone;
    const result = before.then(work);
    const ended: Promise<unknown> = result.catch(() => {}).then(() => this.running.delete(ended));
    if (alone) this.lastAlone = ended;
    else this.running.add(ended);
    return result;
  }
}
