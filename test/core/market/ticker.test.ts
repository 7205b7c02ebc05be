import { expect, test } from 'vitest';
import { TICKER_FRAMES, tickerKey } from '../../../core/market/ticker.ts';

test.each(TICKER_FRAMES)('a ticker written as %s is the bare one', (frame) => {
  expect(tickerKey(frame.replace('*', 'ZZQA'))).toBe('ZZQA');
});

test.each([
  ['ZZQA.A', 'ZZQA-A'],
  ['ZZQA.B-US', 'ZZQA-B'],
  ['ZZQA-N', 'ZZQA-N'],
  ['zzqa_n.us', 'ZZQA-N'],
  ['ZZQA.PR.N', 'ZZQA-PR-N'],
])('%s keeps its class or series', (ticker, key) => {
  expect(tickerKey(ticker)).toBe(key);
});
