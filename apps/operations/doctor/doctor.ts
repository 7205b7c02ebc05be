import { explain } from '../../../core/errors.ts';
import { abortable } from '../../../workers/abortable.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import type { DoctorSettings } from '../../runtime/settings/services.ts';
import type { Check, Finding } from './check.ts';
import { modelChecks } from './models.ts';
import { sourceChecks } from './sources.ts';
import { type FoundRecord, storeChecks } from './stores.ts';

/** Runs every check, whatever became of the ones before it. */
export async function* runChecks(
  options: DoctorSettings,
  lifetime: Lifetime,
): AsyncGenerator<Finding & { check: string }> {
  const record: FoundRecord = {};
  for (const check of [
    ...storeChecks(options, record),
    ...modelChecks(options),
    ...sourceChecks(options, record),
  ])
    yield* findingsOf(check, lifetime, options.checkTimeout);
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
