import { CLEANER_VERSION } from '../../../core/disclosure/clean.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Agent, Panel } from '../../../core/judgment/judgment.ts';
import { textBudget } from '../../../core/judgment/text-budget.ts';
import { JUDGE } from '../../../core/panel/agent-names.ts';
import { agentsIn, memberOf } from '../../../core/panel/panel.ts';
import { agentsOf, agentsOfKind, kindOf, type ModelSpec, type Setup } from '../../../core/setup.ts';
import type { Database } from '../../../db/database.ts';
import { listLiveWorkers, offersOf } from '../../../db/queue/workers.ts';
import { nameIsTaken } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { listTerms } from '../../../db/runs/terms.ts';
import { type EarlierAgent, findAnswered, listSetups } from '../../../db/spending/answered.ts';
import { least } from '../../../workers/clients/llm/agree-terms.ts';
import { ASSUMED_CONTEXT } from '../../../workers/stages/host.ts';
import { DEFAULT_EMBEDDED_MODEL } from '../../runtime/settings/models.ts';
import type { RequestSettings } from '../../runtime/settings/runs.ts';
import { choiceOf, flagsOf, roleOf, specNamesOf, withServer } from '../../worker/agent-models.ts';
import type { FreezeOptions } from '../models/choose-models.ts';
import { agentSpecOf, type Prompts, textRules, wantedBudget } from '../models/freeze-setup.ts';
import { findNamedRun } from './named-run.ts';
import type { RunRequest } from './open-run.ts';

const LOOKUP_MS = 5000;

/** What can be known of a model without calling or loading it. The spec is null where its server does not answer. */
interface Foreseen {
  spec: Partial<ModelSpec> | null;
  contextTokens: number | null;
}

/** What the record already has of a run that has not begun. Its set-up is foreseen, since freezing it may cost money. */
export class StoredWork {
  private foreseen: Promise<Panel<Foreseen>> | undefined;

  constructor(
    private readonly db: Database,
    private readonly options: FreezeOptions & RequestSettings,
    private readonly prompts: Prompts,
  ) {}

  /** The agents that have answered each cleaned text or filing. A model that is not known has answered none. */
  async answered(by: 'text' | 'accession'): Promise<Map<string, Agent[]>> {
    const earlier: EarlierAgent[] = [];
    for (const { hash, spec: setup } of await listSetups(this.db)) {
      if (!this.hasSameRules(setup) || (by === 'accession' && setup.cleaner !== CLEANER_VERSION)) continue;
      const [models, budget] = [await this.models(), await this.budget()];
      const isSame = (agent: Agent): boolean =>
        Boolean(models[agent]?.spec) && this.asksAlike(setup, agent, models);
      const voters = agentsIn(this.prompts).filter(
        (agent) => kindOf(memberOf(this.prompts, agent)) === 'voter',
      );
      const hasSameVoters = voters.length === agentsOfKind(setup, 'voter').length && voters.every(isSame);
      const mostTokens = budget === setup.budget ? null : Math.min(budget, setup.budget);
      for (const agent of agentsIn(this.prompts))
        if (isSame(agent) && (agent !== JUDGE || hasSameVoters))
          earlier.push({ setup: hash, agent, mostTokens });
    }
    return findAnswered(this.db, earlier, { by, rationales: this.options.rationales !== 'none' });
  }

  /** Refuses a name as the run itself would, also where only the models show that it belongs to another run. */
  async checkName(request: Omit<RunRequest, 'load'>): Promise<void> {
    const run = await findNamedRun(this.db, request, this.options, this.prompts);
    if (!run) return;
    const [setup, models] = [await new Specs().setup(this.db, run.setup), await this.models()];
    const hasSameModels =
      agentsOf(setup).every((agent) => this.asksAlike(setup, agent, models)) &&
      (Object.values(models).some(({ spec }) => !spec) || setup.budget === (await this.budget()));
    if (!hasSameModels) throw nameIsTaken(run.name);
  }

  private hasSameRules({ profile, mask }: Setup): boolean {
    const rules = textRules(this.options);
    return profile === rules.profile && mask === rules.mask && !this.options.llmNewTerms;
  }

  private asksAlike(setup: Setup, agent: Agent, models: Panel<Foreseen>): boolean {
    const stored = setup.agents[agent];
    if (!stored) return false;
    const { name = stored.model.name, ...rest } = models[agent]?.spec ?? {};
    const names = stored.model.server === 'embedded' ? specNamesOf(name) : [name];
    if (!names.includes(stored.model.name)) return false;
    const wanted = agentSpecOf(memberOf(this.prompts, agent), { ...stored.model, ...rest });
    return hashOfValue(wanted) === hashOfValue(stored);
  }

  private async budget(): Promise<number> {
    const models = Object.values(await this.models());
    const where = models.some(({ spec }) => spec?.server === 'embedded') ? 'embedded' : 'server';
    const context = Math.min(...models.map(({ contextTokens }) => contextTokens ?? ASSUMED_CONTEXT));
    return textBudget(context, Object.values(this.prompts), wantedBudget(this.options, where));
  }

  private models(): Promise<Panel<Foreseen>> {
    const foresee = async (agent: Agent): Promise<[Agent, Foreseen]> => [agent, await this.foresee(agent)];
    this.foreseen ??= Promise.all(agentsIn(this.prompts).map(foresee)).then(Object.fromEntries);
    return this.foreseen as Promise<Panel<Foreseen>>;
  }

  private async foresee(agent: Agent): Promise<Foreseen> {
    const { db, options } = this;
    const { url, model } = choiceOf(agent, options);
    if (url === undefined) {
      const offers = offersOf(await listLiveWorkers(db), roleOf(agent));
      const local = { name: model ?? DEFAULT_EMBEDDED_MODEL, server: 'embedded' as const };
      return (
        offers.find(({ spec }) => (model ?? spec.name) === spec.name) ?? { spec: local, contextTokens: null }
      );
    }
    const { describeServer } = await import('../../../workers/clients/llm/describe-server.ts');
    const facts = await withServer(agent, options, (server) =>
      describeServer(server, { model, flag: flagsOf(agent, options).model }, AbortSignal.timeout(LOOKUP_MS)),
    ).catch(() => null);
    if (!facts) return { spec: null, contextTokens: null };
    const [terms] = await listTerms(db, facts.spec);
    return {
      spec: { ...facts.spec, variant: terms?.variant || undefined } as ModelSpec,
      contextTokens: least(facts.contextTokens, options.llmContext, terms?.contextTokens),
    };
  }
}
