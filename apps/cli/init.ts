import { writeFile } from 'node:fs/promises';
import { Command } from 'commander';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { DEFAULT_CONFIG_FILE } from './config-file.ts';
import { configTemplate } from './config-template.ts';
import { printLine } from './output.ts';

export function initCommand(program: Command): Command {
  return new Command('init')
    .summary('write a config file that lists every setting')
    .description(
      `Writes ${DEFAULT_CONFIG_FILE}, or the file that TRIBUNAL_CONFIG names, with every setting as a comment. Only you can read it, and it never replaces a file.`,
    )
    .action(async () => {
      const file = process.env.TRIBUNAL_CONFIG || DEFAULT_CONFIG_FILE;
      await writeFile(file, configTemplate(program), { flag: 'wx', mode: 0o600 }).catch((error) => {
        throw new InputError(
          error.code === 'EEXIST'
            ? `${file} already exists; edit it, or move it away first.`
            : `cannot write ${file} (${rootCauseOf(error)}); name another file in TRIBUNAL_CONFIG.`,
        );
      });
      await printLine(`Wrote ${file}. Edit it, then check it with \`tribunal doctor\`.`);
    });
}
