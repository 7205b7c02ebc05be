import { setFlagsFromString } from 'node:v8';

/** For work on very many rows. Left alone, V8 lets garbage reach four times the memory that is in use. */
export function collectGarbageSooner(): void {
  setFlagsFromString('--heap-growing-percent=10');
}
