import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Template } from '@huggingface/jinja';
import { InputError, messageOf } from '../../../core/errors.ts';
import { USE_A_SERVER } from '../architecture.ts';
import { readTokenizerSettings, specialToken } from './tokenizer-definition.ts';

/** Llama 3 writes the date into its prompt. This is the one its template uses when it has no clock. */
const PINNED_DATE = '26 Jul 2024';
const MESSAGE = '\u{e000}message\u{e000}';

/** The model's own text before and after a user's message, up to where its reply starts. */
type ChatTemplate = (message: string) => { head: string; body: string; tail: string };

export async function readChatTemplate(name: string, folder: string): Promise<ChatTemplate> {
  const settings = await readTokenizerSettings(folder);
  const file = join(folder, 'chat_template.jinja');
  const listed = settings.chat_template as string | { name: string; template: string }[] | undefined;
  const inSettings = Array.isArray(listed) ? listed.find((one) => one.name === 'default')?.template : listed;
  const source = existsSync(file) ? await readFile(file, 'utf8') : inSettings;
  if (!source) throw new InputError(`${name} has no chat template; name its instruction-tuned version.`);
  try {
    const template = new Template(source.replaceAll('strftime_now', 'pinned_date'));
    const wrap: ChatTemplate = (message) => {
      // The template sees a stand-in with the message's outer white space, which some templates trim.
      const body = message.trim();
      const start = message.length - message.trimStart().length;
      const content = message.slice(0, start) + MESSAGE + message.slice(start + body.length);
      const [head, tail, ...more] = template
        .render({
          messages: [{ role: 'user', content }],
          add_generation_prompt: true,
          bos_token: specialToken(settings, 'bos_token') ?? '',
          eos_token: specialToken(settings, 'eos_token') ?? '',
          pinned_date: () => PINNED_DATE,
        })
        .split(MESSAGE);
      if (head === undefined || tail === undefined || more.length > 0) {
        throw new Error('it does not hold the message exactly once');
      }
      return { head, body, tail };
    };
    wrap('');
    return wrap;
  } catch (error) {
    throw new InputError(
      `The chat template of ${name} cannot be used (${messageOf(error)}); ${USE_A_SERVER}.`,
    );
  }
}
