import { Command } from 'commander';
import { packageFile } from '../runtime/package-file.ts';
import { tell } from './output.ts';
import { type RunFlags, runOptions } from './run.ts';
import { withOptions } from './setting.ts';

const SMALL_MODEL = 'HuggingFaceTB/SmolLM2-360M-Instruct';
const FICTIONAL =
  'The firms, releases and prices of this example are fictional, so its figures say nothing about markets.';
const TOO_SMALL = 'Its model was chosen to be quick, and is too small to trust.';
const NEXT_STEPS = `
To read these verdicts in a browser:
  npx tribunal serve --data-dir .tribunal/example --llm-model ${SMALL_MODEL} --no-finbert
Next, your own filings and prices:
  npx tribunal run FILINGS_FOLDER --prices PRICES.csv --out results/mine
and a real model, on any OpenAI-compatible server (vLLM, llama.cpp, Ollama, OpenAI): add
  --llm-url http://localhost:8000/v1`;

export function exampleCommand(): Command {
  const command = new Command('example')
    .summary('score the fictional examples with a small model')
    .description(
      `Does what \`run\` does, on the fictional releases and prices in examples/, with ${SMALL_MODEL}.`,
    )
    .action(async (given: RunFlags) => {
      const { runFiles } = await import('../operations/runs/run.ts');
      const { showResults } = await import('../operations/results/show-results.ts');
      const ownModel = given.llmUrl ?? given.llmModel;
      const flags = {
        ...given,
        prices: [packageFile('examples', 'prices.csv')],
        ...(!ownModel && { llmModel: SMALL_MODEL }),
      };
      const notice = ownModel ? FICTIONAL : `${FICTIONAL} ${TOO_SMALL}`;
      await showResults(await runFiles([packageFile('examples', 'disclosures')], flags, [notice]), flags);
      tell(NEXT_STEPS);
    });
  const options = runOptions({ out: 'results/example', dataDir: '.tribunal/example' });
  // Settings meant for real work must not send fictional rows to a desk's record, or spend on its server.
  for (const option of options) if (option.name() !== 'cache-dir') delete option.envVar;
  return withOptions(command, options);
}
