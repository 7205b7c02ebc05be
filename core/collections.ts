export function recordOf<Key extends string, Value>(
  keys: readonly Key[],
  make: (key: Key, at: number) => Value,
): Record<Key, Value> {
  return Object.fromEntries(keys.map((key, at) => [key, make(key, at)])) as Record<Key, Value>;
}

/** `Object.entries`, keeping the type of the keys. */
export function entriesOf<Key extends string, Value>(record: Partial<Record<Key, Value>>): [Key, Value][] {
  return Object.entries(record) as [Key, Value][];
}

/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function* chunksOf<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** For a list in which each item is written as `condition && item`. */
export function compact<Item>(items: (Item | false | null | undefined | '' | 0)[]): Item[] {
  return items.filter(Boolean) as Item[];
}

/** The first place from `cut` on at which a sorted list can be cut without parting equal values. */
export function pastEquals<Item>(sorted: Item[], cut: number, sortedBy: (item: Item) => unknown): number {
  let at = cut;
  while (at > 0 && at < sorted.length && sortedBy(sorted[at] as Item) === sortedBy(sorted[at - 1] as Item))
    at++;
  return at;
}
