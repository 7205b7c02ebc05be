import { type Agent, LABELS } from '../../judgment/judgment.ts';
import type { Terms } from '../../judgment/terms.ts';
import { memberOf } from '../../panel/panel.ts';
import { type AgentSpec, agentsOf, kindOf, type ModelSpec } from '../../setup.ts';
import { agentName, targetMeaning, toneName } from '../names.ts';
import { counted } from '../numbers.ts';
import type { RunFacts } from '../run-facts.ts';
import { factList } from './blocks.ts';
import { type Content, html, type Markup } from './html.ts';

const READINGS: Record<NonNullable<AgentSpec['reads']>, string> = {
  whole: 'the whole text',
  remarks: "a call's prepared remarks",
  questions: "the analysts' questions",
  answers: "management's answers",
};

export function setupSection({ setup, terms, target, finbert, benchmark, dictionary }: RunFacts): Content {
  const agents = agentsOf(setup).map((agent) => ({ agent, spec: memberOf(setup.agents, agent) }));
  const facts = factList([
    ['Profile', setup.profile],
    ['Target', `${target}: ${targetMeaning(target)}`],
    ['Text budget', counted(setup.budget, 'token')],
    ['Masking', setup.mask === undefined ? 'none' : 'names, tickers and dates'],
    ['Benchmark', benchmark],
    ['Dictionary', dictionary],
    ...agents.map(({ agent, spec }): [string, string] => [
      `${agentName(agent)} agent`,
      `${describeRole(spec)}; ${describeAgent(spec, terms?.[agent])}`,
    ]),
    [
      toneName(finbert) === 'FinBERT' ? 'FinBERT' : 'Tone baseline',
      'model' in finbert ? describeModel(finbert.model) : `None: ${finbert.missing}`,
    ],
  ]);
  return [facts, agents.map(({ agent, spec }) => prompt(agent, spec))];
}

function describeModel({ name, revision, precision, server }: ModelSpec): string {
  return `${name}; revision ${revision ?? 'unknown'}; precision ${precision ?? 'unknown'}; server: ${server}`;
}

function describeRole(spec: AgentSpec): string {
  const labels = (spec.labels ?? LABELS.toReversed()).join(', ');
  const text = spec.reads ? READINGS[spec.reads] : 'the text within the budget';
  const views = spec.baseline === 'judge' ? ", and the voters' labels and rationales" : '';
  return `A ${kindOf(spec)} with the labels ${labels}; reads ${text}${views}`;
}

function describeAgent({ model, decoding }: AgentSpec, terms: Terms | undefined): string {
  const { temperature, top_p, seed } = terms?.settings ?? { ...decoding, top_p: decoding.topP };
  const alias = terms?.answersAs && terms.answersAs !== model.name ? `; answers as ${terms.answersAs}` : '';
  return `${describeModel(model)}${alias}; temperature ${temperature ?? 'not set'}, top-p ${top_p ?? 'not set'}, seed ${seed ?? 'not set'}`;
}

function prompt(agent: Agent, { prompt: { before, after } }: AgentSpec): Markup {
  return html`<details><summary>The ${agent} agent's prompt</summary>
<pre>${before}<mark>the disclosure</mark>${after}</pre></details>\n`;
}
