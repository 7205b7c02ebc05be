import type { Found, Problem } from '../../../core/disclosure/disclosure.ts';
import { InputError, OutageError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { unlessInFuture } from '../../../core/market/windows.ts';
import { agentsIn } from '../../../core/panel/panel.ts';
import { LOADING, listLiveWorkers, whyStarting } from '../../../db/queue/workers.ts';
import { loadSourcesOf } from '../../../db/results/aggregators.ts';
import { findImportedRun, type Run } from '../../../db/runs/runs.ts';
import type { Session } from '../../runtime/connections.ts';
import { withScope } from '../../runtime/connections.ts';
import { UNREPORTED } from '../../runtime/progress.ts';
import type { RequestSettings } from '../../runtime/settings/runs.ts';
import type { ServerSettings } from '../../runtime/settings/services.ts';
import { FIRM_SETTINGS, FilingSettings } from '../../runtime/settings/sources.ts';
import { checkPrices, type PaymentSettings } from '../../runtime/settings/spending.ts';
import { type Frozen, freezeForWorkers } from '../models/choose-models.ts';
import type { Prompts } from '../models/freeze-setup.ts';
import { chooseLiveSetup } from '../models/live-setup.ts';
import { requireBatchApi } from './batches.ts';
import type { Estimate } from './estimate.ts';
import { estimateFiles, estimateFilings } from './estimate.ts';
import type { FileRows } from './file-rows.ts';
import { unlessUnservable } from './import.ts';
import type { RunRequest } from './open-run.ts';
import { openPosted, type Posted } from './posted-rows.ts';
import { placeRun, requestOf } from './request.ts';

/** All that a caller may choose. No path, address or model is among it. */
export type Choices = Omit<RequestSettings & Partial<FilingSettings>, 'universe' | 'rationales'> &
  Pick<PaymentSettings, 'maxCost' | 'batch'>;

/** Takes work from callers of a long-running process, under that process's own models, prompts and sources. */
export class Intake {
  /** False while this process still loads its models. */
  isOpen = false;
  private readonly session: Session;
  private readonly options: ServerSettings;
  private readonly prompts: Prompts;

  constructor(session: Session, options: ServerSettings, prompts: Prompts) {
    this.session = session;
    this.options = options;
    this.prompts = prompts;
  }

  async estimateFilings(choices: Choices): Promise<Estimate> {
    const options = this.optionsWith(choices);
    return (await withScope(this.session, (scope) => estimateFilings(scope, options, this.prompts))).estimate;
  }

  async estimatePosted(
    posted: Posted,
    choices: Choices,
  ): Promise<{ estimate: Estimate; problems: Problem[] }> {
    const files = await openPosted(posted, this.options);
    const { estimate } = await estimateFiles(
      files,
      this.optionsWith(choices),
      this.prompts,
      UNREPORTED,
      this.session.pipeline.db,
    );
    return { estimate, problems: files.problems };
  }

  /** As `tribunal backfill`: the same choices again resume the run, and add what has been filed since. */
  submitFilings(choices: Choices): Promise<Run> {
    return withScope(this.session, async (scope) => {
      const frozen = await this.freeze(scope, choices);
      return placeRun(scope, frozen, await requestOf(scope, undefined, this.optionsWith(choices)));
    });
  }

  /** The same request again only finds its run: it resumes nothing, and a later promotion predicts nothing anew. */
  submitPosted(posted: Posted, choices: Choices, live: boolean): Promise<{ run: Run; problems: Problem[] }> {
    return withScope(this.session, async (scope) => {
      const opened = await openPosted(posted, this.options);
      const files = live ? await withoutFutureRows(opened, scope) : opened;
      const request = await requestOf(scope, files, this.optionsWith(choices));
      const frozen = live ? null : await this.freeze(scope, choices);
      const key = hashOfValue(['posted', request.inputs, choices, frozen?.setup]);
      let run = await findImportedRun(scope.pipeline.db, [key]);
      if (frozen) run ??= await placeRun(scope, frozen, { ...request, request: key });
      run ??= await this.placeLive(scope, { ...request, request: key });
      return { run, problems: [...files.problems, ...(await unservable(scope, run, files))] };
    });
  }

  private async placeLive(scope: Session, request: RunRequest): Promise<Run> {
    await this.checkOpen();
    const { frozen, ...model } = await chooseLiveSetup(scope, this.options);
    return placeRun(scope, frozen, { ...request, ...model, kind: 'live' });
  }

  /** No request waits for FinBERT to be downloaded: it is the workers', or it is left out. */
  private async freeze(scope: Session, choices: Choices): Promise<Frozen> {
    await this.checkOpen();
    checkPrices(agentsIn(this.prompts), this.optionsWith(choices));
    if (choices.batch) await requireBatchApi(agentsIn(this.prompts), this.options, scope.lifetime.signal);
    const served = (await listLiveWorkers(scope.pipeline.db)).some(({ stage }) => stage === 'finbert');
    if (served || !this.options.finbert) return freezeForWorkers(scope, this.options, this.prompts);
    const frozen = await freezeForWorkers(scope, { ...this.options, finbert: false }, this.prompts);
    return { ...frozen, whyNoFinbert: 'no worker served it when this was submitted.' };
  }

  private async checkOpen(): Promise<void> {
    if (this.isOpen) return;
    const cause = (await whyStarting(this.session.pipeline.db, 'aggregate')) ?? LOADING;
    throw new OutageError(`send it again once /ready answers 200, since the server waits on ${cause}`);
  }

  /** The firms, forms and items among the settings are the scheduler's, and never a request's. */
  private optionsWith(choices: Choices): ServerSettings & PaymentSettings & { kind: 'backfill' } {
    const { forms, items } = FilingSettings.parse(choices);
    const noFirms = Object.fromEntries(FIRM_SETTINGS.map((name) => [name, undefined]));
    const target = choices.target ?? this.options.target;
    return { ...this.options, ...noFirms, ...choices, kind: 'backfill', forms, items, target };
  }
}

/** The rows that a live run has left out, since they lack a feature of its aggregator. */
async function unservable({ pipeline, progress }: Session, run: Run, files: FileRows): Promise<Problem[]> {
  const { features } = await loadSourcesOf(pipeline.db, run.aggregator);
  if (features.length === 0) return [];
  const problems: Problem[] = [];
  for await (const row of files.read(progress)) {
    const checked = unlessUnservable(row, features);
    if (checked !== row) problems.push(checked as Problem);
  }
  return problems;
}

/** The refusals are part of the inputs, so the same request is a new run once their time has come. */
async function withoutFutureRows(
  files: FileRows,
  { progress }: Session,
): Promise<FileRows & { problems: Problem[] }> {
  const rows: Found[] = [];
  for await (const row of files.read(progress)) rows.push(unlessInFuture(row, Date.now()));
  const problems = rows.filter((row) => 'problem' in row);
  if (problems[0] && problems.length === rows.length)
    throw new InputError(`no disclosure can be scored live; ${problems[0].origin}: ${problems[0].problem}.`);
  return {
    problems,
    inputs: hashOfValue([files.inputs, problems]),
    async *read() {
      yield* rows;
    },
  };
}
