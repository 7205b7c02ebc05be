import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { unpackSource } from '../../../db/runs/packed-source.ts';
import { serveParent } from '../../child-process.ts';
import type { Cleaning } from './cleaner.ts';
import { readingOf } from './preprocess.ts';

serveParent<Cleaning, string, number>(async ({ packed, format, estimates, ...unread }, { ask }) =>
  readingOf(
    { ...unread, source: { format, body: unpackSource(packed) } },
    estimates ? async (text) => estimateTokens(text) : ask,
  ),
);
