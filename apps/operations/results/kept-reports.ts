import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Queries } from '../../../db/database.ts';
import { liveRecordStamp } from '../../../db/results/live-record.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import type { RunStatus } from '../runs/status.ts';
import type { StudyInChild } from './child-studies.ts';

const KEPT_REPORTS = 8;

export interface Report {
  /** Holds the result files, once it is written. */
  folder: string;
  /** Null once it is written, or has failed. */
  writing: Promise<void> | null;
  failure: string | null;
  startedAt: number;
  /** Of all that it rests on, at that time. */
  stamp: string;
}

/** The result files of the runs that were last looked at, kept until the process ends. */
export class KeptReports {
  private readonly reports = new LRUCache<string, Report>({
    max: KEPT_REPORTS,
    dispose: (report) => report.writing === null && removeFiles(report),
  });

  constructor(
    private readonly db: Queries,
    private readonly study: StudyInChild,
    lifetime: Lifetime,
  ) {
    lifetime.defer(() => this.reports.clear());
  }

  find(name: string, live: boolean): Report | undefined {
    return this.reports.get(keyOf(name, live));
  }

  /** A running run changes all the time, so its report is kept until it is forgotten or the run ends. */
  async current(run: Run, status: RunStatus, live: boolean): Promise<Report> {
    const { state, found, scored, excluded, incomplete, to_ask_again } = status;
    const own = state === 'running' || [
      state,
      found,
      scored,
      excluded,
      incomplete,
      to_ask_again,
      run.pricings,
      run.fit,
    ];
    const stamp = hashOfValue([own, run.analysis, live && (await liveRecordStamp(this.db, run.setup))]);
    const kept = this.find(run.name, live);
    const holds = kept && (kept.writing || kept.stamp === stamp) && existsSync(kept.folder);
    return holds ? kept : this.write(run.name, live, stamp);
  }

  forget(name: string, live: boolean): void {
    if (!this.find(name, live)?.writing) this.reports.delete(keyOf(name, live));
  }

  private write(name: string, live: boolean, stamp: string): Report {
    const [key, folder] = [keyOf(name, live), mkdtempSync(join(tmpdir(), 'tribunal-report-'))];
    const writing = this.study({ name, live, out: folder })
      .then(() => null, messageOf)
      .then((failure) => {
        Object.assign(report, { failure, writing: null });
        if (this.reports.peek(key) !== report) removeFiles(report);
      });
    const report: Report = { folder, writing, failure: null, startedAt: Date.now(), stamp };
    this.reports.set(key, report);
    return report;
  }
}

function keyOf(name: string, live: boolean): string {
  return `${name} ${live}`;
}

function removeFiles({ folder }: Report): void {
  rmSync(folder, { recursive: true, force: true });
}
