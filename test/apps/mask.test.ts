import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freezeSetup, readPrompts } from '../../apps/operations/models/freeze-setup.ts';
import { PAPER_AGENTS, panelOf } from '../../core/panel/panel.ts';
import { jsonLines, tribunal } from '../support/cli.ts';
import { desk, releases } from '../support/desk.ts';

const TEXT = 'Zeffro Inc. (NYSE: ZZQA) earned $4 million, more than in 2023.';
const MASKED = '[Firm A] (NYSE: [ticker]) earned $4 million, more than in [last year].';

test('a set-up has no trace of masking unless it is on', async () => {
  const prompts = await readPrompts({ profile: 'default' });
  const models = panelOf(PAPER_AGENTS, () => ({
    spec: { server: 'other' },
    contextTokens: null,
    hasTokenizer: false,
  }));
  const keys = (mask) => Object.keys(freezeSetup({ profile: 'default', mask }, prompts, models));
  expect(keys(false)).not.toContain('mask');
  expect(keys(true)).toContain('mask');
});

test('the agents get the text that inspect shows, and a masked run never stands in for an unmasked one', async () => {
  const { folder, server, run, file } = await desk({ rows: [{ ...releases(1)[0], text: TEXT }] });
  expect((await run('--mask')).code).toBe(0);
  expect(server.calls.map(({ prompt }) => prompt.includes(MASKED))).toEqual([true, true, true]);
  const shown = await tribunal(['inspect', join(folder, 'releases.jsonl'), '--mask', '--json']);
  expect(jsonLines(shown.stdout)).toMatchObject([
    { text: expect.stringContaining('Zeffro'), cut: { text: MASKED } },
  ]);
  expect(file('report.html')).toContain('were hidden from the agents');
  server.close();
  expect((await run()).code).toBe(1);
});
