import type { Disclosure } from '../../core/disclosure/disclosure.ts';
import type { Outcomes } from '../../core/market/target.ts';
import type { FilingRules, Pricing } from '../../core/run.ts';
import { storeDisclosures } from '../../db/runs/disclosures.ts';
import { loadWantedFilings, settleMember, storeDownload, type WantedFiling } from '../../db/runs/filings.ts';
import { securityColumns, storeOutcomes } from '../../db/runs/members.ts';
import { loadRuns } from '../../db/runs/runs.ts';
import { loadUnlabelled, openPriceTasks, type UnlabelledRow } from '../../db/runs/unlabelled.ts';
import type { Job } from './jobs.ts';

export interface Download extends Omit<WantedFiling, 'rules'> {
  rules: FilingRules;
}

export interface Downloaded {
  disclosure: Disclosure;
  providerTicker: string | null;
  /** An index does not tell a filing's items, so some are only ruled out once they are here. */
  excludedReason: string | null;
}

export const ingestJob: Job<Download, Downloaded> = {
  async load(db, tasks, specs) {
    const downloads: Download[] = [];
    for (const wanted of await loadWantedFilings(db, tasks))
      downloads.push({ ...wanted, rules: await specs.filingRules(db, wanted.rules) });
    return downloads;
  },
  async store(tx, done) {
    const ids = await storeDisclosures(
      tx,
      done.map(({ result }) => result.disclosure),
    );
    for (const { task, result } of done) {
      const { disclosure, providerTicker, excludedReason } = result;
      const id = ids.get(disclosure) as number;
      const member = { ...securityColumns(disclosure), providerTicker, disclosure: id };
      await storeDownload(tx, task.spec, id);
      await settleMember(tx, task, excludedReason ? { excludedReason } : member);
      await openPriceTasks(tx, { run: task.run as number, positions: [task.subject] });
    }
    return [...ids.values()];
  },
};

export interface Labelling {
  ticker: string;
  benchmark: string;
  rows: UnlabelledRow[];
}

export const pricesJob: Job<Labelling, { position: number; outcomes: Outcomes }[]> = {
  async load(db, tasks) {
    const runs = await loadRuns(
      db,
      tasks.map(({ run }) => run as number),
    );
    return Promise.all(
      tasks.map(async ({ run, spec: ticker }) => {
        const pricing = runs.get(run as number)?.pricing as Pricing;
        return {
          ticker,
          benchmark: pricing.benchmark,
          rows: await loadUnlabelled(db, run as number, ticker),
        };
      }),
    );
  },
  async store(tx, done) {
    for (const { task, input, result } of done) {
      await storeOutcomes(tx, task.run as number, result, input.benchmark);
      // A retried download may have added a row meanwhile.
      await openPriceTasks(tx, { run: task.run as number, ticker: task.spec, firstTime: true });
    }
  },
};
