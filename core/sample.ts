import { hashOf } from './hash.ts';

export interface Pilot {
  size: number;
  seed: number;
}

/** One item from each of `size` equal stretches of a list in order of time, so that the whole period is covered. */
export function sampleAcross<Item>(items: Item[], { size, seed }: Pilot): Item[] {
  if (items.length <= size) return items;
  const edge = (stretch: number): number => Math.floor((stretch * items.length) / size);
  return Array.from({ length: size }, (_, stretch) => {
    const draw = Number.parseInt(hashOf(`${seed} ${stretch}`).slice(0, 12), 16);
    return items[edge(stretch) + (draw % (edge(stretch + 1) - edge(stretch)))] as Item;
  });
}
