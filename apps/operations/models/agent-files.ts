import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { basename, extname, join, resolve } from 'node:path';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import type { Agent } from '../../../core/judgment/judgment.ts';
import { type AgentFile, parseAgentFile } from '../../../core/panel/agent-file.ts';
import { agentNamed, BASELINES, isPaperAgent } from '../../../core/panel/agent-names.ts';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { packageFile } from '../../runtime/package-file.ts';
import type { QuestionSettings } from '../../runtime/settings/models.ts';

const PAPER_FILES = '--prompts needs a folder with performance.txt, guidance.txt and risk.txt in UTF-8';

interface Located extends Pick<AgentFile, 'baseline'> {
  agent: Agent;
  path: string;
}

/** A line for each file of `--prompts` that no agent of the panel comes from. */
export async function unusedPrompts(options: QuestionSettings): Promise<string[]> {
  const { prompts: folder, dropAgent = [] } = options;
  if (folder === undefined) return [];
  const used = (await locatePanel(options)).map(({ path }) => resolve(path));
  // With the paper's three dropped, nothing else has needed the folder.
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith('.'))
    .filter(({ name }) => !dropAgent.some((agent) => name === `${agent}.txt`))
    .map(({ name }) => join(folder, name))
    .filter((path) => !used.includes(resolve(path)))
    .map((path) => `${path} is not used; to ask it too, give --add-agent ${path}.`);
}

export async function locatePanel(options: QuestionSettings): Promise<Located[]> {
  const { addAgent = [], dropAgent = [] } = options;
  const kept = PAPER_AGENTS.filter((agent) => !dropAgent.includes(agent));
  const added = addAgent.flatMap((list) => (existsSync(list) ? list : list.split(/\s*,\s*/).filter(Boolean)));
  const located: Located[] = [];
  for (const given of [...kept, ...added]) located.push(await locateAgent(given, options));
  return located;
}

/** A bare name is looked for in `--prompts`, and then among the agents that come with Tribunal. */
export async function locateAgent(given: string, { prompts, profile }: QuestionSettings): Promise<Located> {
  const file = `${given}.txt`;
  const shipped = packageFile('prompts', 'agents');
  if (isPaperAgent(given))
    return { agent: given, path: join(prompts ?? packageFile('prompts', profile), file) };
  const baseline = BASELINES.find((name) => name === given);
  if (baseline) return { agent: given, path: join(shipped, file), baseline };
  const path = /[./\\]/.test(given)
    ? given
    : [prompts ?? shipped, shipped].map((folder) => join(folder, file)).find((each) => existsSync(each));
  if (path) return { agent: agentNamed(basename(path, extname(path)), path), path };
  const names = (await readdir(shipped)).map((name) => basename(name, '.txt'));
  throw new InputError(
    `no agent is called "${given}"; name a file such as ${file}, or one of ${names.join(', ')}.`,
  );
}

export async function readAgent(
  { agent, path, baseline }: Located,
  options: QuestionSettings,
): Promise<AgentFile> {
  const content = await readFile(path)
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error) => {
      const fix = isPaperAgent(agent) ? PAPER_FILES : 'name a text file in UTF-8';
      throw new InputError(`cannot read the prompt ${path} (${rootCauseOf(error)}); ${fix}.`);
    });
  const file = parseAgentFile(content, path, options.profile);
  if (file.labels && isPaperAgent(agent))
    throw new InputError(
      `${file.labelsAt}: the ${agent} agent is a voter, with the default labels; give this file another name, and add it with --add-agent.`,
    );
  return { ...file, ...(baseline && { baseline }) };
}
