import { compact } from '../collections.ts';
import type { Evaluation } from '../evaluation/evaluation.ts';
import { describeTerms } from '../judgment/terms.ts';
import { memberOf, PAPER_AGENTS, unlessPapers } from '../panel/panel.ts';
import { agentsOf, agentsOfKind } from '../setup.ts';
import type { Account } from './account.ts';
import { methodName } from './names.ts';
import { count, counted } from './numbers.ts';
import type { RunFacts } from './run-facts.ts';

const PAPER_MODELS = ['Qwen2.5-3B-Instruct', 'Llama-3.2-3B-Instruct', 'Qwen2.5-72B-Instruct'];
const PAPER_FINBERT = 'yiyanghkust/finbert-tone';
const FULL_PRECISION = /^(fp?|bf|float|bfloat)(16|32)$/i;

/** Each way in which a run is known to differ from the paper's experiment. */
export function departuresOf(facts: RunFacts, account: Account, { choice }: Evaluation): string[] {
  const { setup, target, finbert } = facts;
  const stated = account.confidence_sources.stated ?? 0;
  const { agents } = unlessPapers(agentsOfKind(setup, 'voter'));
  const measures = agentsOfKind(setup, 'measure');
  const readers = agentsOf(setup).filter((agent) => memberOf(setup.agents, agent).reads);
  return compact([
    "The disclosures and prices are not the paper's, whose corpus is not public.",
    agents !== undefined &&
      `The panel is ${agents.join(', ') || 'without voters'}. The paper's is ${PAPER_AGENTS.join(', ')}.`,
    measures.length > 0 &&
      `These measures are additions, and have no part in Tables 1 to 3: ${measures.join(', ')}.`,
    readers.length > 0 &&
      `These agents read a whole text, or a part of a call, block by block: ${readers.join(', ')}.`,
    ...modelDepartures(facts),
    ...describeTerms(setup, facts.terms ?? {}),
    "The prompts are those under Set-up. The ones that come with Tribunal have the paper's content in other words.",
    setup.profile === 'default' &&
      'The default profile gives the text a budget and drops boilerplate first, and its prompts put the disclosure before the instructions.',
    setup.mask !== undefined && "Firms' names, tickers and dates were hidden from the agents.",
    account.texts_cut > 0 && `The agents read only part of ${counted(account.texts_cut, 'text')}.`,
    target !== 'following' && `The target is the ${target} return. The paper's is the following day's.`,
    stated > 0 && `Confidences that the model stated, and not from log-probabilities: ${count(stated)}.`,
    'missing' in finbert && 'There is no FinBERT baseline.',
    'model' in finbert &&
      finbert.model.name.toLowerCase() !== PAPER_FINBERT &&
      `The tone baseline is ${finbert.model.name}. The paper's is ${PAPER_FINBERT}.`,
    choice !== null &&
      choice.method !== 'aggregator' &&
      `The verdict and the predictions come from the ${methodName(choice.method).toLowerCase()}, which the paper lacks. Tables 1 to 3 show the paper's.`,
    'The verdict, the intervals and everything after Tables 1 to 3 are additions. Where the paper leaves a point open, docs/method.md gives the rule.',
  ]);
}

function modelDepartures({ setup }: RunFacts): (string | false)[] {
  const models = agentsOf(setup).map((agent) => memberOf(setup.agents, agent).model);
  const names = [...new Set(models.map(({ name }) => name))];
  const inUse = (wanted: string): boolean =>
    names.some((name) => name.toLowerCase().endsWith(wanted.toLowerCase()));
  const reduced = new Set(
    models.flatMap(({ precision }) => (precision && !FULL_PRECISION.test(precision) ? precision : [])),
  );
  return [
    !PAPER_MODELS.every(inUse) &&
      `The agents ran on ${names.join(', ')}. The paper's pool is ${PAPER_MODELS.join(', ')}.`,
    reduced.size > 0 && `The agents' weights have a reduced precision: ${[...reduced].join(', ')}.`,
  ];
}
