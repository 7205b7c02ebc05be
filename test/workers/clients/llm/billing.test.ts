import { expect, test } from 'vitest';
import { affordable } from '../../../../core/spending.ts';
import { BatchLimits } from '../../../../workers/clients/llm/batch-limits.ts';
import { billedFor, billedForFailure } from '../../../../workers/clients/llm/billing.ts';
import { RequestFailure } from '../../../../workers/clients/llm/request-failure.ts';

const MOST = { promptTokens: 900, replyTokens: 200 };
const figures = (billed) => [billed.calls, billed.estimatedCalls, billed.promptTokens, billed.replyTokens];

test.each([
  [{ prompt_tokens: 10, completion_tokens: 5 }, [1, 0, 10, 5]],
  [{ prompt_tokens: 5000, completion_tokens: 5, total_tokens: 5050 }, [1, 0, 5000, 50]],
  [{ prompt_tokens: 0, completion_tokens: 5 }, [1, 1, 4, 5]],
  [{ prompt_tokens: -3, completion_tokens: 'many' }, [1, 1, 4, 200]],
  [null, [1, 1, 4, 200]],
])('a reply with the usage %j is billed as %j', (usage, expected) => {
  expect(figures(billedFor({ usage }, MOST, 'the net income'))).toEqual(expected);
});

test.each([
  ['429 slow down', 429, 0],
  ['connect ECONNREFUSED', undefined, 0],
  ['no reply within 600 s', undefined, 900],
  ['504 gateway', 504, 900],
])('"%s" with status %s counts as %i prompt tokens', (message, status, tokens) => {
  expect(billedForFailure(new RequestFailure(message, status), MOST).promptTokens).toBe(tokens);
});

test('a call that does not fit waits only for what could make room', () => {
  const awaits = (more) =>
    affordable([2], [{ of: 'run', limit: 10, spent: 9, inFlight: 0, inBatches: 0, ...more }]).shortfall
      .awaits;
  expect([{ inFlight: 1 }, { inFlight: 0.5 }, { inBatches: 3 }].map(awaits)).toEqual([
    'calls',
    null,
    'batches',
  ]);
});

test("a batch fits a file and the provider's queue", () => {
  const unsent = Array(10).fill({ bytes: 12_000_000, queuedTokens: 100 });
  const fitting = (batchTokens, ...open) =>
    new BatchLimits().fit(
      unsent,
      { batchTokens },
      open.map((queuedTokens) => ({ queuedTokens })),
    ).length;
  expect([fitting(null), fitting(350), fitting(350, 200), fitting(350, 300), fitting(50)]).toEqual([
    4, 3, 1, 0, 1,
  ]);
});

test("the last twentieth of a run's limit is not spent in ever smaller batches", () => {
  const sent = (requests, spent, of = 'run') =>
    affordable(Array(requests).fill(1), [{ of, limit: 100, spent, inFlight: 0, inBatches: 0 }], true);
  expect(sent(50, 90).count).toBe(10);
  expect(sent(50, 97)).toEqual({ count: 0, shortfall: { of: 'run', limit: 100, awaits: null } });
  expect(sent(3, 97)).toEqual({ count: 3, shortfall: null });
  expect(sent(50, 97, 'day').count).toBe(3);
});
