import type { Passage } from './passages.ts';

export function byPriority(_text: string, passages: Passage[]): Passage[] {
  return passages;
}
