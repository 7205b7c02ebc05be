import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { hashOfValue } from '../../../core/hash.ts';

const Line = z.tuple([z.string(), z.looseObject({})]);

/** Makes a call only if none was made for the same causes. A reply that is not `isFinal` is asked for again next time. */
export type Once = <Reply>(
  causes: unknown,
  call: () => Promise<Reply>,
  isFinal: (reply: Reply) => boolean,
) => Promise<Reply>;

/** They are kept in a file and not in the record, so that no run can ever come to rest on one. */
export function keptReplies(folder: string): Once {
  const path = join(folder, 'replies.jsonl');
  const lines = readFileSync(path, { encoding: 'utf8', flag: 'a+' }).split('\n');
  const replies = new Map<string, unknown>(lines.flatMap(entryIn));
  return async <Reply>(causes: unknown, call: () => Promise<Reply>, isFinal: (reply: Reply) => boolean) => {
    const key = hashOfValue(causes);
    const keep = (reply: Reply): Reply => {
      // The break comes first, in case the last line was cut short.
      if (isFinal(reply)) appendFileSync(path, `\n${JSON.stringify([key, reply])}`);
      return reply;
    };
    if (!replies.has(key)) replies.set(key, call().then(keep));
    return replies.get(key) as Reply | Promise<Reply>;
  };
}

function entryIn(line: string): [string, unknown][] {
  try {
    return [Line.parse(JSON.parse(line))];
  } catch {
    return [];
  }
}
