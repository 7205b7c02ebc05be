import { InputError } from '../errors.ts';
import type { AgentSpec } from '../setup.ts';

const PLACEHOLDER = '<DISCLOSURE>';

// Servers turn these spellings into control tokens wherever they stand, and `</document>` ends our frame.
const CONTROL_MARK =
  /<(?=[|｜][^\s<>]{1,60}[|｜]>|\/?(?:s|think|tool_call|document|bos|eos|start_of_turn|end_of_turn)>)|\[(?=\/?(?:INST|SYSTEM_PROMPT)\])/g;

/** Split once, at the template's own placeholder, so that nothing in a disclosure is ever substituted. */
export function parsePrompt(template: string, origin: string): AgentSpec['prompt'] {
  const parts = template.replaceAll('\r\n', '\n').trim().split(PLACEHOLDER);
  const [before, after] = parts;
  if (before === undefined || after === undefined || parts.length > 2) {
    throw new InputError(
      `${origin} has ${PLACEHOLDER} ${parts.length - 1} times; put it once, where the text goes.`,
    );
  }
  if (template.includes('\0')) throw new InputError(`${origin} is not UTF-8 text; save it as UTF-8.`);
  return { before, after };
}

/** A space after the opening bracket leaves a control token's spelling as plain text. */
export function withoutControlTokens(text: string): string {
  return text.includes('<') || text.includes('[') ? text.replace(CONTROL_MARK, '$& ') : text;
}
