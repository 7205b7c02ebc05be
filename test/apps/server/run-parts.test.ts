import { expect, test } from 'vitest';
import { progressBar } from '../../../apps/server/pages/run-parts.ts';

test.each([
  ['only FinBERT', null, 'about 40s left for FinBERT<'],
  ['an agent too', 10, 'about 40s left<'],
])('the progress says what the time is for when %s is at work', (_, agentSeconds, words) => {
  const status = {
    state: 'running',
    found: 30,
    scored: 30,
    failed: 0,
    excluded: 0,
    with_provider: { batches: 0, tasks: 0 },
    seconds_left: 40,
    stages: [
      { stage: 'agent:risk', seconds_left: agentSeconds },
      { stage: 'finbert', seconds_left: 40 },
    ],
  };
  expect(progressBar(status).source).toContain(words);
});
