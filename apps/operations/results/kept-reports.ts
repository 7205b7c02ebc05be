import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import type { RunStatus } from '../runs/status.ts';
import type { SideCommand } from './side-commands.ts';

const KEPT_REPORTS = 8;

type PricedStatus = RunStatus & Pick<Run, 'pricings'>;

export interface Report {
  /** Holds the result files, once it is `written`. */
  folder: string;
  state: 'writing' | 'written' | 'failed';
  failure: string | null;
  startedAt: number;
  /** Of the run's status at that time. */
  stamp: string;
}

/** The results of `tribunal report` for the runs that were last looked at, kept until the process ends. */
export class KeptReports {
  private readonly command: SideCommand;
  private readonly reports = new LRUCache<string, Report>({
    max: KEPT_REPORTS,
    dispose: (report) => report.state !== 'writing' && removeFiles(report),
  });

  constructor(command: SideCommand, lifetime: Lifetime) {
    this.command = command;
    lifetime.defer(() => this.reports.clear());
  }

  find(name: string, live: boolean): Report | undefined {
    return this.reports.get(keyOf(name, live));
  }

  /** A running run changes all the time, so its report is kept until it is forgotten or the run ends. */
  current(status: PricedStatus, live: boolean): Report {
    const kept = this.find(status.name, live);
    const holds = kept?.state === 'writing' || kept?.stamp === stampOf(status) || status.state === 'running';
    return kept && holds && existsSync(kept.folder) ? kept : this.write(status, live);
  }

  forget(name: string, live: boolean): void {
    if (this.find(name, live)?.state !== 'writing') this.reports.delete(keyOf(name, live));
  }

  private write(status: PricedStatus, live: boolean): Report {
    const [key, folder] = [keyOf(status.name, live), mkdtempSync(join(tmpdir(), 'tribunal-report-'))];
    const report: Report = {
      folder,
      state: 'writing',
      failure: null,
      startedAt: Date.now(),
      stamp: stampOf(status),
    };
    this.reports.set(key, report);
    void this.command(['report', '--out', folder, ...(live ? ['--live'] : []), '--', status.name])
      .then(({ failure }) => failure, messageOf)
      .then((failure) => {
        // The command also fails for an unfinished run, but writes a report that says so.
        report.state = existsSync(join(folder, 'report.html')) ? 'written' : 'failed';
        report.failure = failure;
        if (this.reports.peek(key) !== report) removeFiles(report);
      });
    return report;
  }
}

function keyOf(name: string, live: boolean): string {
  return `${name} ${live}`;
}

function stampOf({ state, found, scored, excluded, incomplete, pricings }: PricedStatus): string {
  return hashOfValue([state, found, scored, excluded, incomplete, pricings]);
}

function removeFiles({ folder }: Report): void {
  rmSync(folder, { recursive: true, force: true });
}
