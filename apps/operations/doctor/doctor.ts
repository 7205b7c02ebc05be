import { explain } from '../../../core/errors.ts';
import { printable } from '../../../core/report/printable.ts';
import { abortable } from '../../../workers/abortable.ts';
import type { DoctorFlags } from '../../cli/doctor.ts';
import { printLine, tell } from '../../cli/output.ts';
import { type Lifetime, withLifetime } from '../../runtime/lifetime.ts';
import type { Check, Finding } from './check.ts';
import { modelChecks } from './models.ts';
import { sourceChecks } from './sources.ts';
import { type FoundRecord, storeChecks } from './stores.ts';

const STATUS_WIDTH = 'warning'.length;

/** Runs every check, whatever became of the ones before it. False if one failed. */
export function printChecks(flags: DoctorFlags): Promise<boolean> {
  return withLifetime(async (lifetime) => {
    const record: FoundRecord = {};
    const counts = { ok: 0, skipped: 0, warning: 0, failed: 0 };
    for (const check of [
      ...storeChecks(flags, record),
      ...modelChecks(flags),
      ...sourceChecks(flags, record),
    ]) {
      for await (const finding of findingsOf(check, lifetime, flags.checkTimeout)) {
        counts[finding.status]++;
        const line = `${finding.status.padEnd(STATUS_WIDTH)}  ${finding.check}: ${finding.detail}`;
        await printLine(flags.json ? JSON.stringify(finding) : printable(line));
      }
    }
    tell(`Checks passed: ${counts.ok}. Warnings: ${counts.warning}. Failed: ${counts.failed}.`);
    return counts.failed === 0;
  });
}

async function* findingsOf(
  { name, setting, run }: Check,
  lifetime: Lifetime,
  seconds: number,
): AsyncGenerator<Finding & { check: string }> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), seconds * 1000);
  const signal = AbortSignal.any([lifetime.signal, deadline.signal]);
  let lastSaid = '';
  const say = (line: string): void => {
    lastSaid = ` ${line}`;
  };
  const findings = run({ lifetime: { ...lifetime, signal }, say })[Symbol.asyncIterator]();
  try {
    for (;;) {
      const next = await abortable(findings.next(), signal);
      if (next.done) return;
      const { about, status, detail } = next.value;
      yield { check: about ? `${name} ${about}` : name, status, detail };
    }
  } catch (error) {
    lifetime.signal.throwIfAborted();
    const late = `no answer within ${seconds} s; check ${setting}, or raise --check-timeout.${lastSaid}`;
    yield { check: name, status: 'failed', detail: signal.aborted ? late : explain(error) };
  } finally {
    clearTimeout(timer);
  }
}
