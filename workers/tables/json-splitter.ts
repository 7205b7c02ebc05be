import { InputError } from '../../core/errors.ts';
import { LIMITS } from './limits.ts';
import { checkRowSize } from './raw-row.ts';

export interface JsonPiece {
  json: string;
  line: number;
}

/**
 * Cuts a stream of JSON into an array's elements, or into whole objects, without parsing them.
 * Each piece is then parsed alone, so a bad one costs no other.
 */
export class JsonSplitter {
  /** The depth at which pieces lie. */
  private readonly level: number;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private line = 1;
  /** The unfinished piece, as far as earlier chunks hold it. */
  private open: JsonPiece | null = null;

  constructor(isArray: boolean) {
    this.level = isArray ? 1 : 0;
  }

  write(chunk: string): JsonPiece[] {
    const pieces: JsonPiece[] = [];
    let start = 0;
    const close = (end: number): void => {
      if (this.open) pieces.push({ ...this.open, json: this.open.json + chunk.slice(start, end) });
      this.open = null;
    };
    for (let at = 0; at < chunk.length && this.depth <= LIMITS.depth; at++) {
      const character = chunk[at] as string;
      if (character === '\n') this.line++;
      if (this.inString) {
        this.inString = this.escaped || character !== '"';
        this.escaped = !this.escaped && character === '\\';
      } else if (this.depth <= this.level && ',[]'.includes(character) && this.isFrame(character)) {
        close(at);
      } else if (character > ' ') {
        if (!this.open) [this.open, start] = [{ json: '', line: this.line }, at];
        if (character === '"') this.inString = true;
        if (character === '{' || character === '[') this.depth++;
        if ((character === '}' || character === ']') && --this.depth <= this.level) close(at + 1);
      }
    }
    if (this.open) this.open.json += chunk.slice(start);
    return pieces;
  }

  checkLimits(): void {
    if (this.depth > LIMITS.depth) {
      throw new InputError(`its values nest over ${LIMITS.depth} deep, which is the limit`);
    }
    if (this.open) checkRowSize(this.open.json.length, this.open.line);
  }

  end(): void {
    if (this.open || this.depth !== 0) {
      throw new InputError(`the JSON from line ${this.open?.line ?? this.line} on is cut off or not valid`);
    }
  }

  /** Steps over the outer array's own brackets and commas. */
  private isFrame(character: string): boolean {
    if (character === '[' && this.depth === this.level) return false;
    if (character !== ',') this.depth += character === '[' ? 1 : -1;
    return true;
  }
}
