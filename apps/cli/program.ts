import { Command } from 'commander';
import { aboutPackage } from '../runtime/package-file.ts';
import type { QuestionSettings } from '../runtime/settings/models.ts';
import { aggregatorCommands, trainCommand } from './commands/aggregators.ts';
import { reviewCommand, spendingCommand, statusCommand, steerCommands } from './commands/follow.ts';
import { evaluateCommand, inspectCommand } from './commands/look.ts';
import { schedulerCommand, serveCommand, workerCommand } from './commands/operate.ts';
import { regressCommand } from './commands/regress.ts';
import { compareCommand, exportCommand, refitCommand, reportCommand } from './commands/results.ts';
import { robustnessCommand } from './commands/robustness.ts';
import { backfillCommand, exampleCommand, runCommand } from './commands/score.ts';
import { doctorCommand, initCommand, migrateCommand } from './commands/set-up.ts';
import { toneCommand } from './commands/tone.ts';
import { tryCommand } from './commands/try.ts';
import { withShortHelp } from './help.ts';
import { blameLines, loadSettings } from './load-settings.ts';
import { tell } from './output.ts';

export function createProgram(): Command {
  const { version, description } = aboutPackage();
  const program = new Command('tribunal').version(version).description(description);

  // Each command loads its work when called, so that --help is instant.
  const groups = {
    'Score:': [runCommand(), exampleCommand(), backfillCommand()],
    'Look, with no database:': [inspectCommand(), tryCommand(), toneCommand(), evaluateCommand()],
    'Follow and steer:': [statusCommand(), spendingCommand(), ...steerCommands()],
    'Results and aggregators:': [
      reportCommand(),
      exportCommand(),
      compareCommand(),
      regressCommand(),
      robustnessCommand(),
      refitCommand(),
      trainCommand(),
      ...aggregatorCommands(),
      reviewCommand(),
    ],
    'Operate:': [serveCommand(), workerCommand(), schedulerCommand()],
    'Set up:': [initCommand(program), doctorCommand(), migrateCommand()],
  };
  for (const [heading, commands] of Object.entries(groups))
    for (const command of commands) program.addCommand(withShortHelp(command).helpGroup(heading));

  program.hook('preSubcommand', (_, command) => {
    if (command.name() !== 'init') blameLines(command, loadSettings(program, process.env));
  });

  program.hook('preAction', async (_, command) => {
    const options = command.opts<QuestionSettings>();
    if (options.prompts === undefined || command.name() === 'try') return;
    const { unusedPrompts } = await import('../operations/models/agent-files.ts');
    const { readPrompts } = await import('../operations/models/freeze-setup.ts');
    // A fault in the panel is the command's own to report, and is then all that is said.
    const notices = await readPrompts(options).then(
      () => unusedPrompts(options),
      () => [],
    );
    for (const notice of notices) tell(notice);
  });

  return program;
}
