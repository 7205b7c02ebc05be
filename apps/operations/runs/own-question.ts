import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { type AgentFile, parseAgentFile, READS } from '../../../core/panel/agent-file.ts';
import { agentNamed } from '../../../core/panel/agent-names.ts';
import type { ProfileName } from '../../../core/setup.ts';
import type { Prompts } from '../models/freeze-setup.ts';

const LONGEST_QUESTION = 20_000;
const ORIGIN = 'your question';

/** What an agent's file holds, for a caller who has no file. */
export const OwnQuestion = z.strictObject({
  text: z
    .string('write the question, or leave its other fields empty')
    .max(LONGEST_QUESTION)
    .describe('It is asked about every disclosure, beside the usual agents.'),
  name: z.string().default('question').describe('It begins the names of its columns in the results.'),
  labels: z
    .array(z.string())
    .optional()
    .describe(
      'From low to high, such as absent, passing, central. Without them it votes, like the usual agents.',
    ),
  reads: z.enum(READS).optional().describe('The part of each text that it reads.'),
});
export type OwnQuestion = z.infer<typeof OwnQuestion>;

/** The question passes the checks of a file, and comes last in the panel. */
export function withQuestion(
  prompts: Prompts,
  question: OwnQuestion | undefined,
  profile: ProfileName,
): Prompts {
  if (!question) return prompts;
  const agent = nameOf(question, prompts);
  return { ...prompts, [agent]: fileOf(question, profile) };
}

function nameOf({ name }: OwnQuestion, prompts: Prompts): string {
  try {
    const agent = agentNamed(name, ORIGIN);
    if (!prompts[agent]) return agent;
  } catch {
    // Its advice is to rename a file.
  }
  throw new InputError(
    `${ORIGIN} cannot be called ${JSON.stringify(name)}; give it a name that no agent or column has, with a letter and then up to 39 letters, digits and _.`,
  );
}

function fileOf({ text, labels, reads }: OwnQuestion, profile: ProfileName): AgentFile {
  const head = labels || reads ? `---\n${JSON.stringify({ labels, reads })}\n---\n` : '';
  try {
    const file = parseAgentFile(head + text, ORIGIN, profile);
    return file.labelsAt ? { ...file, labelsAt: ORIGIN } : file;
  } catch (error) {
    // The lines are those of a file that the caller never saw.
    throw error instanceof InputError ? new InputError(error.message.replace(/(?<=^[^:]*):\d+/, '')) : error;
  }
}
