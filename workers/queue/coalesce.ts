interface Call<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Turns single calls into batches: those that arrive while one batch runs form the next. An idle caller
 * never waits, and a busy one pays for a round trip once per batch. `work` gives a result for each item.
 */
export function coalesce<Item, Result>(
  work: (items: Item[]) => Promise<Result[]>,
  mostItems = 64,
): (item: Item) => Promise<Result> {
  const waiting: Call<Item, Result>[] = [];
  let running = false;

  async function drain(): Promise<void> {
    while (waiting.length > 0) {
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

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (running) return;
      running = true;
      setImmediate(drain);
    });
}
