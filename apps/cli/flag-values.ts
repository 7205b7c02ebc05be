import { InvalidArgumentError } from 'commander';

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

export function isoDate(text: string): string {
  const time = Date.parse(`${text}T00:00:00Z`);
  if (Number.isNaN(time) || new Date(time).toISOString().slice(0, 10) !== text)
    throw new InvalidArgumentError('It must be a date, written like 2024-05-02.');
  return text;
}

/** For a flag that takes a list with commas or spaces. Given again, it adds to the list, but never to its default. */
export function listOf<Item>(parse: (text: string) => Item): (text: string, earlier?: Item[]) => Item[] {
  const typed = new WeakSet<Item[]>();
  return (text, earlier = []) => {
    const items = text.split(/[\s,;]+/).filter(Boolean);
    if (items.length === 0) throw new InvalidArgumentError('It must name at least one.');
    const list = [...(typed.has(earlier) ? earlier : []), ...items.map(parse)];
    typed.add(list);
    return list;
  };
}
