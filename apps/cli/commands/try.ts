import { Command } from 'commander';
import { printable } from '../../../core/report/printable.ts';
import { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import type { Tried, TriedRow, TryOptions } from '../../operations/tone/try-agent.ts';
import {
  AgentSettings,
  LocalModelSettings,
  QuestionSettings,
  TrySettings,
} from '../../runtime/settings/models.ts';
import { optionsOf, withOptions } from '../options.ts';
import { printLine } from '../output.ts';
import { withProgress } from '../session.ts';

/** Shared limits need the database. */
const NOT_FOR_TRY = /-[rt]pm$/;

const TRY_HELP = `
Nothing is stored. docs/questions.md says how to write an agent's file.

Examples:
  tribunal try climate filings/ --llm-url http://localhost:8000/v1
  tribunal try supply_chain.txt calls.csv --sample 20
  tribunal try supply_chain.txt my-labels.csv --labelled`;

export function tryCommand(): Command {
  const command = new Command('try')
    .description("show an agent's answers on a few disclosures, or its agreement with your own labels")
    .argument('<agent>', "an agent's file, or the name of one that comes with Tribunal")
    .argument('<input...>', 'files or folders of disclosures; with --labelled, tables of text and label')
    .option('--json', 'print the answers as JSON')
    .addHelpText('after', TRY_HELP)
    .action(async (agent: string, inputs: string[], given: TryOptions & { json?: boolean }) => {
      const { tryAgent } = await import('../../operations/tone/try-agent.ts');
      const tried = await withProgress((progress) => tryAgent(agent, inputs, given, progress));
      await printLine(given.json ? JSON.stringify(tried) : printable(await readableForm(tried)));
    });
  return withOptions(
    command,
    optionsOf(TrySettings),
    optionsOf(QuestionSettings.omit({ addAgent: true, dropAgent: true }), 'Questions:'),
    optionsOf(AgentSettings, 'Agents:').filter((option) => !NOT_FOR_TRY.test(option.name())),
    optionsOf(LocalModelSettings, 'Local models:'),
    optionsOf(InputSettings, 'Input:'),
  );
}

async function readableForm({ answers, labels, agreement }: Tried): Promise<string> {
  const { readableTone } = await import('../print/tone.ts');
  const rows = answers.map((row) => describeRow(row, labels));
  return [...rows, ...(agreement ? ['', readableTone(agreement)] : [])].join('\n');
}

function describeRow(row: TriedRow, labels: readonly string[]): string {
  const { id, label, confidence, probabilities, rationale, your_label } = row;
  const heading = `${id}: ${label ?? 'no label'}${your_label === undefined ? '' : `, yours ${your_label}`}`;
  if (row.confidence_source === 'absent') return `${heading} (it lacks the part that the agent reads)`;
  if (label === null) return `${heading} (two replies had none)`;
  const known = labels.flatMap((each) => {
    const probability = probabilities?.[each];
    return typeof probability === 'number' ? `${each} ${probability.toFixed(2)}` : [];
  });
  const figures = known.join(', ') || `stated confidence ${confidence?.toFixed(2)}`;
  return `${heading} (${figures})\n  ${rationale?.replace(/\s+/g, ' ')}`;
}
