/**
 * llama.cpp's slots may share one context, and it fails every request when that is full. This admits only as many
 * texts as fit, in order, and always one.
 */
export class SharedContext {
  private used = 0;
  private readonly waiting: { tokens: number; admit(): void }[] = [];

  /** Infinite until the context is known to be shared. */
  constructor(private capacity: number) {}

  async hold(countTokens: () => number, work: () => Promise<void>): Promise<void> {
    const tokens = this.capacity === Number.POSITIVE_INFINITY ? 0 : countTokens();
    await new Promise<void>((admit) => {
      this.waiting.push({ tokens, admit });
      this.admitWhatFits();
    });
    try {
      await work();
    } finally {
      this.used -= tokens;
      this.admitWhatFits();
    }
  }

  /** The server was full all the same, so either it shares its context or it has other clients too. */
  shrink(contextTokens: number): void {
    this.capacity = Math.min(contextTokens, this.used > 0 ? this.used / 2 : this.capacity);
  }

  private admitWhatFits(): void {
    for (let [next] = this.waiting; next; [next] = this.waiting) {
      if (this.used > 0 && this.used + next.tokens > this.capacity) return;
      this.used += next.tokens;
      this.waiting.shift()?.admit();
    }
  }
}
