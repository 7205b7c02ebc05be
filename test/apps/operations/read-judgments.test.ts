import { expect, test } from 'vitest';
import { chooseFileRows, readJudgments } from '../../../apps/operations/results/read-judgments.ts';
import { fileOf } from '../../support/input-files.ts';

const HEADER =
  'id,return_date,return,performance_label,performance_confidence,guidance_label,guidance_confidence,risk_label,risk_confidence';

test('a file that a European spreadsheet has saved again gives the same judgments', async () => {
  const clean = await readJudgments(
    fileOf('a.csv', [HEADER, 'a,2024-05-14,-0.012,positive,0.9,neutral,0.5,negative,1']),
  );
  const resaved = [
    '\uFEFFJudgments\r\n\r',
    `${HEADER.replaceAll(',', ';').replaceAll('_', ' ').toUpperCase()}\r`,
    'a;14.05.2024;-1,2%;Positive.;0,9;0;50%;-1;1\r\n;;;;;;;;\r',
  ];
  expect(clean.rows).toMatchObject([
    { return: -0.012, judgments: { risk: { label: 'negative', confidence: 1 } } },
  ]);
  expect(await readJudgments(fileOf('a.csv', resaved))).toEqual(clean);
});

test.each([
  ['risk_p_negative', ['0.1', '12'], 'a.csv:3: risk_p_negative "12" is not between 0 and 1'],
  ['tradable_return', ['', '0.1'], 'a.csv:3: tradable_date is missing'],
  ['live_prediction', ['', 'up'], 'a.csv:3: live_target is missing'],
  ['cost_bps', ['10', '5'], `a.csv:3: cost_bps "5" differs from an earlier row's 10`],
])('a bad %s is named', async (column, cells, message) => {
  const lines = cells.map((cell) => `a,2024-05-14,0.1,1,1,1,1,1,1,${cell}`);
  await expect(readJudgments(fileOf('a.csv', [`${HEADER},${column}`, ...lines]))).rejects.toThrow(message);
});

test("a file of a larger panel is read with all its agents, in the file's order", async () => {
  const agents = ['risk', 'esg', 'performance', 'guidance'];
  const header = agents.map((agent) => `${agent}_label,${agent}_confidence,${agent}_confidence_source`);
  const lines = [`return_date,return,${header}`, `2024-05-14,0.1,${agents.map(() => '1,0.5,stated')}`];
  const { rows } = await readJudgments(fileOf('a.csv', lines));
  expect(Object.keys(rows[0].judgments)).toEqual(agents);
});

test("a file's feature has one decimal mark, and its year is the return date's", async () => {
  const fileWith = (...sizes) =>
    fileOf('a.csv', [
      `${HEADER},released_at,size`,
      ...sizes.map((size, at) => `${at},202${at}-01-02,0.1,1,1,1,1,1,1,2019-12-31T17:00:00-05:00,"${size}"`),
    ]);
  const { rows } = await chooseFileRows(fileWith('0,5', '1,25'), { feature: ['size'], where: ['year=2020'] });
  expect(rows).toMatchObject([{ id: '0', extras: { size: 0.5 } }]);
  await expect(chooseFileRows(fileWith('0,5', '1.234'), { feature: ['size'] })).rejects.toThrow(
    'a.csv:3: the feature "size" is "1.234", but its decimal mark is the comma',
  );
});
