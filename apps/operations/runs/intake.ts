import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { InputError, OutageError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Agent } from '../../../core/judgment/judgment.ts';
import type { WindowChoice } from '../../../core/market/event-windows.ts';
import { isDayTarget } from '../../../core/market/target.ts';
import { agentsIn } from '../../../core/panel/panel.ts';
import { LOADING, listLiveWorkers, whyStarting } from '../../../db/queue/workers.ts';
import { listExcluded } from '../../../db/runs/left-out.ts';
import { findImportedRun, type Run } from '../../../db/runs/runs.ts';
import type { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import type { PriceSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import { type Session, withScope } from '../../runtime/connections.ts';
import { UNREPORTED } from '../../runtime/progress.ts';
import type { RequestSettings } from '../../runtime/settings/runs.ts';
import type { ServerSettings } from '../../runtime/settings/services.ts';
import { FIRM_SETTINGS, FilingSettings } from '../../runtime/settings/sources.ts';
import { checkTokenPrices, type PaymentSettings } from '../../runtime/settings/spending.ts';
import { type Frozen, freezeForWorkers } from '../models/choose-models.ts';
import type { Prompts } from '../models/freeze-setup.ts';
import { chooseLiveSetup } from '../models/live-setup.ts';
import { fillReturns } from '../results/file-returns.ts';
import { noticesWithProblems } from '../results/study-facts.ts';
import { requireBatchApi } from './batches.ts';
import { listAgain } from './edgar-rows.ts';
import { type Estimated, estimateFiles, estimateFilings } from './estimate.ts';
import type { FileRows } from './file-rows.ts';
import { pricesToKeep } from './kept-prices.ts';
import type { RunRequest } from './open-run.ts';
import { type OwnQuestion, withQuestion } from './own-question.ts';
import {
  type Coverage,
  coverageOf,
  type PostedPrices,
  readPostedPrices,
  readPostedWindows,
} from './posted-prices.ts';
import { type NamedFile, openPosted, type Posted, withoutFutureRows } from './posted-rows.ts';
import { placeRun, pricingOf, type RequestOptions, requestOf, targetOf } from './request.ts';

/** A caller sees nothing while a request waits, so it is told of a longer wait in place of sitting it out. */
const LONGEST_WAIT_MS = 15_000;

/** All that a caller may choose. No path, address or model is among it. */
export type Choices = Omit<RequestSettings & Partial<FilingSettings>, 'universe' | 'rationales'> &
  Pick<PaymentSettings, 'maxCost' | 'batch'> &
  Omit<InputSettings, 'manifest' | 'tickerMap'> &
  Omit<PriceSettings, 'prices'> &
  Omit<WindowSettings, 'factors'> & {
    question?: OwnQuestion | undefined;
    prices?: NamedFile[];
    factors?: NamedFile[];
  };

/** What a caller should know before it starts. */
export interface Preview extends Pick<Estimated, 'estimate' | 'problems'> {
  agents: Agent[];
  hasWindows: boolean;
  prices: PostedPrices | undefined;
  /** Who will be asked for prices, if anyone. */
  provider: string | undefined;
  coverage?: Coverage;
}

type Options = ServerSettings & RequestOptions & WindowSettings & { longestWaitMs: number };

/** A caller's choices, read and checked, beside this process's own. */
interface Plan {
  options: Options & { analysis: WindowChoice; pricesToKeep?: string };
  prompts: Prompts;
  prices: PostedPrices | undefined;
}

/** Takes work from callers of a long-running process, under that process's own models, prompts and sources. */
export class Intake {
  /** False while this process still loads its models. */
  isOpen = false;

  constructor(
    private readonly session: Session,
    private readonly options: ServerSettings,
    private readonly prompts: Prompts,
  ) {}

  async estimateFilings(choices: Choices): Promise<Preview> {
    const plan = await this.planFilings(choices);
    const estimated = await withScope(this.session, (scope) =>
      estimateFilings(scope, plan.options, plan.prompts),
    );
    return previewOf(estimated, plan, 'yahoo');
  }

  async estimatePosted(posted: Posted, choices: Choices): Promise<Preview> {
    const plan = await this.plan(choices);
    const { options, prompts, prices } = plan;
    const files = await openWithPrices(posted, plan);
    const estimated = await estimateFiles(files, options, prompts, UNREPORTED, this.session.pipeline.db);
    return {
      ...previewOf(estimated, plan, 'none'),
      coverage: await coverageOf(files, estimated.problems, prices, targetOf(options)),
    };
  }

  /** As `tribunal backfill`: the same choices again resume the run, and add what has been filed since. */
  async submitFilings(choices: Choices): Promise<Run> {
    const plan = await this.planFilings(choices);
    return withScope(this.session, async (scope) => {
      const frozen = await this.freeze(scope, plan);
      return placeRun(scope, frozen, await requestOf(scope, undefined, plan.options));
    });
  }

  /** The same request again only finds its run: it resumes nothing, and a later promotion predicts nothing anew. */
  async submitPosted(
    posted: Posted,
    choices: Choices,
    live: boolean,
  ): Promise<{ run: Run; problems: Problem[] }> {
    const plan = await this.plan(choices);
    return withScope(this.session, async (scope) => {
      const { db } = scope.pipeline;
      const opened = await openWithPrices(posted, plan);
      const files = live ? await withoutFutureRows(opened) : opened;
      const request = await requestOf(scope, files, plan.options);
      const frozen = live ? null : await this.freeze(scope, plan);
      const chosen = { ...choices, prices: undefined, factors: plan.options.analysis.factors };
      const key = hashOfValue(['posted', request.inputs, chosen, frozen?.setup]);
      let run = await findImportedRun(db, [key]);
      if (frozen) run ??= await placeRun(scope, frozen, { ...request, request: key });
      run ??= await this.placeLive(scope, { ...request, request: key });
      if (plan.prices) await fillReturns(db, [run], plan.prices);
      return { run, problems: await listExcluded(db, run, { limit: null, isAtImport: true }) };
    });
  }

  /** Gives the gaps that remain. */
  listAgain(run: Run): Promise<string[] | null> {
    return withScope(this.session, (scope) => listAgain(scope, this.optionsWith({}), run));
  }

  /** An estimate begins with this too, so that it refuses whatever the start would. */
  private async plan({
    question,
    prices: priceFiles = [],
    factors = [],
    ...choices
  }: Choices): Promise<Plan> {
    const options = this.optionsWith(choices);
    const prompts = withQuestion(this.prompts, question, options.profile);
    checkTokenPrices(agentsIn(prompts), options);
    if (choices.batch) await requireBatchApi(agentsIn(prompts), this.options, this.session.lifetime.signal);
    const analysis = await readPostedWindows(factors, options);
    if (analysis.abnormal === 'factors' && !analysis.factors)
      throw new InputError('abnormal returns against factors need their files; upload those as --factors.');
    const prices = priceFiles.length > 0 ? await readPostedPrices(priceFiles, options) : undefined;
    const notices = prices && noticesWithProblems(prices);
    return { options: { ...options, analysis, prices: prices?.names, notices }, prompts, prices };
  }

  private async planFilings(choices: Choices): Promise<Plan> {
    const plan = await this.plan(choices);
    if (plan.prices) plan.options.pricesToKeep = pricesToKeep(choices.prices ?? [], plan.options);
    return plan;
  }

  private async placeLive(scope: Session, request: RunRequest): Promise<Run> {
    await this.checkOpen();
    const { frozen, ...model } = await chooseLiveSetup(scope, this.options);
    return placeRun(scope, frozen, { ...request, ...model, kind: 'live' });
  }

  /** No request waits for FinBERT to be downloaded: it is the workers', or it is left out. */
  private async freeze(scope: Session, { prompts }: Plan): Promise<Frozen> {
    await this.checkOpen();
    const served = (await listLiveWorkers(scope.pipeline.db)).some(({ stage }) => stage === 'finbert');
    if (served || !this.options.finbert) return freezeForWorkers(scope, this.options, prompts);
    const frozen = await freezeForWorkers(scope, { ...this.options, finbert: false }, prompts);
    return { ...frozen, whyNoFinbert: 'no worker served it when this was submitted.' };
  }

  private async checkOpen(): Promise<void> {
    if (this.isOpen) return;
    const cause = (await whyStarting(this.session.pipeline.db, 'aggregate')) ?? LOADING;
    throw new OutageError(`send it again once /ready answers 200, since the server waits on ${cause}`);
  }

  /** The firms, forms and items among the settings are the scheduler's, and never a request's. */
  private optionsWith(choices: Omit<Choices, 'prices' | 'factors'>): Options {
    const { forms, items } = FilingSettings.parse(choices);
    const noFirms = Object.fromEntries(FIRM_SETTINGS.map((name) => [name, undefined]));
    const given = Object.fromEntries(Object.entries(choices).filter(([, value]) => value !== undefined));
    return {
      ...this.options,
      ...noFirms,
      ...given,
      kind: 'backfill',
      forms,
      items,
      longestWaitMs: LONGEST_WAIT_MS,
    };
  }
}

/** Other prices make another run, which costs no call, so that the first one's returns stand. */
async function openWithPrices(posted: Posted, { options, prices }: Plan): Promise<FileRows> {
  const files = await openPosted(posted, options);
  return prices ? { ...files, inputs: hashOfValue([files.inputs, prices.inputs]) } : files;
}

function previewOf(
  { estimate, problems }: Estimated,
  { options, prompts, prices }: Plan,
  fallback: 'yahoo' | 'none',
): Preview {
  const hasWindows = options.analysis.windows !== undefined || !isDayTarget(targetOf(options));
  const provider = pricingOf(options, fallback)?.provider;
  return { estimate, problems, agents: agentsIn(prompts), hasWindows, prices, provider };
}
