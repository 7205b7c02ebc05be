interface Call<Item, Result> {
  item: Item;
  isDue: boolean;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Turns single calls into batches: those that arrive while one batch runs form the next, so a busy caller pays
 * for a round trip once per batch. A call may also wait `lingerMs` for company. `work` gives a result for each item.
 */
export function coalesce<Item, Result>(
  work: (items: Item[]) => Promise<Result[]>,
  mostItems = 256,
): (item: Item, lingerMs?: number) => Promise<Result> {
  const waiting: Call<Item, Result>[] = [];
  let running = false;

  async function drain(): Promise<void> {
    if (running) return;
    running = true;
    while (waiting.some((call) => call.isDue)) {
      const calls = waiting.splice(0, mostItems);
      try {
        const results = await work(calls.map(({ item }) => item));
        for (const [index, call] of calls.entries()) call.resolve(results[index] as Result);
      } catch (error) {
        for (const call of calls) call.reject(error);
      }
    }
    running = false;
  }

  return (item, lingerMs = 0) =>
    new Promise((resolve, reject) => {
      const call = { item, resolve, reject, isDue: false };
      waiting.push(call);
      const fallDue = (): void => {
        call.isDue = true;
        void drain();
      };
      if (lingerMs < 1) setImmediate(fallDue);
      else setTimeout(fallDue, lingerMs);
    });
}
