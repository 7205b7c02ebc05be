import { explain } from '../../../core/errors.ts';
import { abortable } from '../../../workers/abortable.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import type { DoctorSettings } from '../../runtime/settings/services.ts';
import type { Check, Finding, Surroundings } from './check.ts';
import { agentChecks, checkDevice, checkFinbert } from './models.ts';
import { checkEdgar, checkPrices } from './sources.ts';
import { checkRecord, checkRedis } from './stores.ts';

type NamedFindings = AsyncGenerator<Finding & { check: string }>;

/** Runs every check, whatever became of the ones before it. */
export async function* runChecks(options: DoctorSettings, lifetime: Lifetime): NamedFindings {
  const checks: Check[] = [
    { name: 'database', setting: options.databaseUrl ? 'DATABASE_URL' : '--data-dir', run: checkRecord },
    { name: 'redis', setting: 'REDIS_URL', run: checkRedis },
    ...agentChecks(options),
    { name: 'finbert', setting: 'HF_ENDPOINT', run: checkFinbert },
    { name: 'device', setting: '--device', run: checkDevice },
    { name: 'edgar', setting: 'the network', run: checkEdgar },
    { name: 'prices', setting: 'the network', run: checkPrices },
  ];
  const shared = { options, lifetime, record: {} };
  for (const check of checks) yield* findingsOf(check, shared);
}

async function* findingsOf({ name, setting, run }: Check, shared: Omit<Surroundings, 'say'>): NamedFindings {
  const { lifetime } = shared;
  const seconds = shared.options.checkTimeout;
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), seconds * 1000);
  const signal = AbortSignal.any([lifetime.signal, deadline.signal]);
  let lastSaid = '';
  const say = (line: string): void => {
    lastSaid = ` ${line}`;
  };
  const findings = run({ ...shared, lifetime: { ...lifetime, signal }, say });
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
