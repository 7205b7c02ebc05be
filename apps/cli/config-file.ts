import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { InputError, rootCauseOf } from '../../core/errors.ts';

export const DEFAULT_CONFIG_FILE = 'tribunal.env';

// Node's own reader passes over a line that it cannot read, and cuts a password at its #.
const ASSIGNMENT = /^(?:export\s+)?([\w-]+)\s*=(?:\s*"([^"]*)"|\s*'([^']*)'|(?!\s*["'“‘])(.*?))(?:\s+#.*)?$/;
const SHELL_EXPANSION = /^\$\w|\$[({]/;

interface Assignment {
  name: string;
  value: string;
  /** Where it was written, for messages. */
  place: string;
}

/** Lines of `NAME=value`. No message shows a line, since it may hold a key. */
export function readConfigFile(file: string): Assignment[] {
  return textOf(file)
    .split(/\r\n?|\n/)
    .flatMap((written, index) => {
      const line = written.trim();
      if (line === '' || line.startsWith('#')) return [];
      const place = `line ${index + 1} of ${file}`;
      const [, name, doubleQuoted, singleQuoted, bare = ''] = ASSIGNMENT.exec(line) ?? [];
      if (!name)
        throw new InputError(
          `${place} is not a setting; write it as NAME=value or NAME="value", or begin it with #.`,
        );
      const value = singleQuoted ?? doubleQuoted ?? bare.trim().replace(/^~(?=\/|$)/, homedir);
      if (singleQuoted === undefined && SHELL_EXPANSION.test(value))
        throw new InputError(
          `${place} has a $, which is not expanded here; write the value itself, in single quotes.`,
        );
      return { name: name.toUpperCase(), value, place };
    });
}

function textOf(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const fix = error instanceof TypeError ? 'save it as UTF-8' : 'check it, or TRIBUNAL_CONFIG';
    throw new InputError(`cannot read the config file ${file} (${rootCauseOf(error)}); ${fix}.`);
  }
}
