import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readFactors, readWindowChoice } from '../../../workers/price-files/read-factors.ts';
import { fileOf, workbook } from '../../support/input-files.ts';

const shipped = (prose, ...rows) =>
  [...prose, '', ...rows, '', 'Copyright 2026 A. Author and B. Author', ''].join('\r\n');
const PROSE = [
  'This file was created by using the 202605 CRSP database.',
  'Bills are from one source, and then another.',
];
const THREE = shipped(
  PROSE,
  ',Mkt-RF,SMB,HML,RF',
  '19260701,    0.09,   -0.25,   -0.27,    0.01',
  '20240501,   -0.35,    0.61,    0.07,    0.02',
  '20240502,    1.12,   -0.40,    0.00,    0.02',
);
const FIVE = shipped(PROSE, ',Mkt-RF,SMB,HML,RMW,CMA,RF', '20240502,1.12,-0.50,0.00,0.20,0.30,0.02');
const MOMENTUM = shipped(
  [...PROSE, 'Missing data are -99.99, or -999.,'],
  ',Mom   ',
  '20240501, -99.99',
  '20240502, 0.75',
);
const NUMBERS = {
  dates: ['2024-05-01', '2024-05-02'],
  riskFree: [0.0002, 0.0002],
  returns: { 'Mkt-RF': [-0.0035, 0.0112], SMB: [0.0061, -0.004], HML: [0.0007, 0] },
};
const zipped = (text) => zipSync({ 'Factors.CSV': strToU8(text) });
const read = (...contents) => readFactors(contents.map((content, at) => fileOf(`f${at}.csv`, content)));

test('a file as it is shipped, zipped or not, and its copies give the same numbers and hash', async () => {
  const first = await read(THREE);
  expect(first).toMatchObject({
    ...NUMBERS,
    files: [{ name: 'f0.csv', vintage: '202605', written_in: 'percent' }],
  });
  for (const copy of [
    zipped(THREE),
    'Date;Mkt-RF;SMB;HML;RF\n2024-05-02;1,12;-0,4;0;0,02\n2024-05-01;-0,35;0,61;0,07;0,02',
    'date,mktrf,smb,hml,rf\n2024-05-01,-0.0035,0.0061,0.0007,0.0002\n2024-05-02,0.0112,-0.004,0,0.0002',
    await workbook({
      factors: [
        ['Date', 'Mkt-RF', 'SMB', 'HML', 'RF'],
        [20240501, -0.35, 0.61, 0.07, 0.02],
        [20240502, 1.12, -0.4, 0, 0.02],
      ],
    }),
  ])
    expect(await read(copy)).toMatchObject({ ...NUMBERS, hash: first.hash });
});

test("files combine in any order, with the five-factor file's own SMB", async () => {
  const factors = await read(MOMENTUM, THREE, FIVE);
  expect(factors.returns).toMatchObject({ SMB: [null, -0.005], CMA: [null, 0.003], Mom: [null, 0.0075] });
  expect((await read(FIVE, MOMENTUM, THREE)).hash).toBe(factors.hash);
});

const weekly = ['03', '10', '17', '24', '31'].map((day) => `202405${day},1,0.1`);
test.each([
  [[MOMENTUM], 'lack the column "Mkt-RF"'],
  [[THREE, THREE], 'hold the same factors'],
  [[',Mkt-RF,RF\n202405,4.3,0.44'], 'is a month; give the daily file'],
  [[[',Mkt-RF,RF', ...weekly]], 'its rows are weekly'],
  [[',Mkt-RF,RF\n20240501,0.004,0.02'], 'too large for one day'],
  [[',Mkt-RF,RF\n20240501,1,0.02\n20240501,2,0.02'], 'two rows for 2024-05-01 differ'],
  [['date,close\n2024-05-01,3'], 'there is no column "Mkt-RF"'],
  [[zipped(THREE.replace('0.61', 'six'))], /f0\.csv:6: SMB " *six" is not a number/],
])('bad factors are refused with their cause: %#', async (contents, cause) => {
  await expect(read(...contents)).rejects.toThrow(cause);
});

test('a factor file implies its model, and is refused beside another', async () => {
  const factors = [fileOf('factors.csv', THREE)];
  expect((await readWindowChoice({ factors })).abnormal).toBe('factors');
  await expect(readWindowChoice({ factors, abnormal: 'market-model' })).rejects.toThrow('uses no factors');
  await expect(readWindowChoice({ factors: ['absent.csv'] })).rejects.toThrow('no such file');
});
