import { expect } from 'vitest';
import { readPrices } from '../../workers/price-files/read-prices.ts';
import { folderOf } from './input-files.ts';

export const near = (value) => expect.closeTo(value, 9);

/** `at` gives the outcomes of a release, by default at 07:00 on Thursday 2 May 2024. */
export async function load(files, flags = {}) {
  const folder = folderOf(files);
  const { outcomesOf, problems, notices } = await readPrices({ prices: [folder], ...flags });
  const release = { ticker: 'ZZQ', permno: null, form: null, flags: [], ownReturn: null };
  return {
    at: (time = '05-02T07:00', more = {}) =>
      outcomesOf({ ...release, releasedAt: Date.parse(`2024-${time}-04:00`), ...more }),
    problems: problems.map(({ origin, problem }) => `${origin}: ${problem}`.replaceAll(`${folder}/`, '')),
    notices,
  };
}
