import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings } from '../../../apps/cli/load-settings.ts';
import { createProgram } from '../../../apps/cli/program.ts';
import { configTemplate } from '../../../apps/cli/variables.ts';
import { scratchFolder, tribunal } from '../../support/cli.ts';

const program = createProgram();

function loaded(content, environment = {}) {
  const env = { ...environment, TRIBUNAL_CONFIG: join(scratchFolder(), 'desk.env') };
  writeFileSync(env.TRIBUNAL_CONFIG, content);
  loadSettings(program, env);
  const { TRIBUNAL_CONFIG: _, ...settings } = env;
  return settings;
}

test.each([
  ['\uFEFFTRIBUNAL_LLM_KEY=a\r\n\r\n', 'a'],
  ['  export tribunal_llm_key = a b  # the old one', 'a b'],
  ['TRIBUNAL_LLM_KEY=a#b=c', 'a#b=c'],
  ['TRIBUNAL_LLM_KEY = "a # b\\n" # quoted', 'a # b\\n'],
  ["TRIBUNAL_LLM_KEY='$a\"b'", '$a"b'],
  ["TRIBUNAL_LLM_KEY=O'Brien", "O'Brien"],
  ['TRIBUNAL_LLM_KEY=~/a', join(homedir(), 'a')],
  ['TRIBUNAL_LLM_KEY=a\rTRIBUNAL_LLM_KEY=b', 'b'],
  ['TRIBUNAL_LLM_KEY= # none yet', undefined],
])('%j sets %j', (content, value) => {
  expect(loaded(content)).toEqual({ TRIBUNAL_LLM_KEY: value });
});

test('the environment beats the file, even when it is empty or off', () => {
  const file = 'TRIBUNAL_PORT=1\nTRIBUNAL_MASK=true\nTRIBUNAL_HOST=a\nTRIBUNAL_NO_FINBERT=Yes\nHF_TOKEN=b';
  const env = { TRIBUNAL_PORT: '2', TRIBUNAL_MASK: 'False', TRIBUNAL_HOST: '' };
  expect(loaded(file, env)).toEqual({ TRIBUNAL_PORT: '2', TRIBUNAL_NO_FINBERT: 'Yes', HF_TOKEN: 'b' });
});

test.each([
  ['TRIBUNAL_LLM_ULR=secret', /TRIBUNAL_LLM_ULR, in line 2 of .*desk.env, .* mean TRIBUNAL_LLM_URL\.$/],
  ['llm-key=secret', /you may mean TRIBUNAL_LLM_KEY\.$/],
  ['TRIBUNAL_DATABASE_URL=secret', /you may mean DATABASE_URL\.$/],
  ['TRIBUNAL_CONTACT=secret', /you may mean TRIBUNAL_EDGAR_CONTACT\.$/],
  ['TRIBUNAL_PRICES=secret', /give --prices on the command line/],
  ['NODE_OPTIONS=secret', /NODE_OPTIONS.* is not a setting; remove it/],
  ['TRIBUNAL_MASK=secret', /TRIBUNAL_MASK is a switch; .* in line 2 of/],
  ['TRIBUNAL_LLM_KEY: secret', /line 2 .* is not a setting; write it as NAME=value/],
  ['TRIBUNAL_LLM_KEY="secret', /line 2 .* is not a setting/],
  ['TRIBUNAL_LLM_KEY=“secret”', /line 2 .* is not a setting/],
  ['TRIBUNAL_WEBHOOK_SECRET="$(cat secret)"', /line 2 .* not expanded/],
])('%s is refused, and its value is not shown', (line, message) => {
  expect(() => loaded(`# Ours\n${line}`)).toThrow(message);
  expect(() => loaded(`# Ours\n${line}`)).not.toThrow(/secret/);
});

test('a file in UTF-16 is refused', () => {
  expect(() => loaded(Buffer.from('\uFEFFTRIBUNAL_PORT=1', 'utf16le'))).toThrow(/save it as UTF-8/);
});

test("the template has every setting, and using all of its lines keeps each command's defaults", () => {
  const template = configTemplate(program);
  expect(loaded(template)).toEqual({});
  const settings = loaded(template.replace(/^# (?=\w+=)/gm, ''));
  expect(settings.TRIBUNAL_PORT).toBe('8420');
  for (const option of program.commands.flatMap(({ options }) => options).filter(({ envVar }) => envVar)) {
    expect(template).toContain(`\n# ${option.envVar}=`);
    const value = settings[option.envVar];
    if (value) expect(option.parseArg?.(value) ?? value, option.envVar).toEqual(option.defaultValue);
  }
});

test('init writes a private file and never replaces one, and a misspelt variable stops a command', async () => {
  const cwd = scratchFolder();
  const file = join(cwd, 'tribunal.env');
  expect((await tribunal(['init'], { cwd })).code).toBe(0);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'utf8')).toContain('\n# TRIBUNAL_LLM_URL=\n');

  writeFileSync(file, '# Mine');
  expect(await tribunal(['init'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/exists/),
  });
  expect(readFileSync(file, 'utf8')).toBe('# Mine');

  expect(await tribunal(['inspect', file], { cwd, env: { TRIBUNAL_PROFIL: 'paper' } })).toMatchObject({
    code: 1,
    stderr: 'error: TRIBUNAL_PROFIL, in the environment, is not a setting; you may mean TRIBUNAL_PROFILE.\n',
  });
});

test('a list that is given twice is added to, and replaces its default', () => {
  const backfill = createProgram().commands.find((command) => command.name() === 'backfill');
  backfill.parseOptions(['--tickers', 'aapl,msft', '--tickers', 'ibm', '--forms', '6-K']);
  expect(backfill.opts()).toMatchObject({ tickers: ['AAPL', 'MSFT', 'IBM'], forms: ['6-K'] });
});

function parsed(name, args, config = '', environment = {}) {
  const file = join(scratchFolder(), 'desk.env');
  writeFileSync(file, config);
  const own = createProgram();
  const command = own.commands.find((each) => each.name() === name);
  let told = '';
  command
    .exitOverride()
    .configureOutput({
      writeErr: (text) => {
        told += text;
      },
    })
    .action(() => {});
  const before = process.env;
  process.env = { ...environment, TRIBUNAL_CONFIG: file };
  try {
    own.parse([name, ...args], { from: 'user' });
    return command.opts();
  } catch {
    return told;
  } finally {
    process.env = before;
  }
}

test('a bad value is blamed on the place that it came from, unless a flag replaces it', () => {
  const config = '# Ours\nTRIBUNAL_PORT=eighty';
  expect(parsed('serve', [], config)).toMatch(
    /from TRIBUNAL_PORT in line 2 of .*desk.env is invalid. It must be a port/,
  );
  expect(parsed('serve', [], config, { TRIBUNAL_PORT: '-1' })).toMatch(/'-1' from env 'TRIBUNAL_PORT'/);
  expect(parsed('serve', ['--port', '0'], config).port).toBe(0);
  expect(parsed('serve', ['--all-filers'], 'TRIBUNAL_CIKS=1')).toMatch(
    /cannot be used with TRIBUNAL_CIKS in line 1/,
  );
});

test.each([
  [['--ciks', '0000320193;7', '--forms', '8k'], { ciks: [320193, 7], forms: ['8-K'] }],
  [['--column', 'text=a, b', '--column', 'id=c'], { column: ['text=a, b', 'id=c'] }],
  [['--risk-rpm', '60', '--no-finbert', '--cost-bps', '0'], { riskRpm: 60, finbert: false, costBps: 0 }],
  [
    ['--model-released', 'Risk=2024-09-25', '--model-released', '2024-01-02'],
    { modelReleased: { performance: '2024-01-02', guidance: '2024-01-02', risk: '2024-09-25' } },
  ],
])('%j gives typed values', (args, values) => {
  expect(parsed('backfill', args)).toMatchObject(values);
});

test.each([
  ['--sample', '0', 'a whole number above 0'],
  ['--sample', '1.5', 'a whole number above 0'],
  ['--edgar-rate', 'Infinity', 'a number above 0'],
  ['--cost-bps', '', 'a number from 0 to 1000'],
  ['--cost-bps', '1001', 'a number from 0 to 1000'],
  ['--from', '2023-02-29', 'a date, written like'],
  ['--tickers', ',', 'at least one'],
  ['--forms', '10-K', '8-K or 6-K'],
  ['--model-released', 'judge=2024-01-02', 'one of performance'],
  ['--model-released', 'risk=soon', 'a date, written like'],
  ['--name', '../a', 'up to 64 letters'],
])('%s %j is refused', (flag, value, cause) => {
  expect(parsed('backfill', [flag, value])).toContain(cause);
});
