import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readFiles } from '../../support/input-files.ts';
import { load, near } from '../../support/price-files.ts';

const STATA = '<stata_dta><header><release>118</release>';

test.each([
  ['ZZQ.dta', 'date,close', /Stata.*export delimited/],
  ['ZZQ.csv', STATA, /Stata.*export delimited/],
  ['ZZQ.csv.gz', gzipSync(STATA), /Stata.*export delimited/],
  ['old.csv', Buffer.from('720201000200', 'hex'), /Stata.*export delimited/],
  ['dsf', Buffer.from(`${'00'.repeat(12)}c2ea8160`, 'hex'), /SAS.*proc export/],
])('%s is refused with the way to export it', async (name, content, cause) => {
  await expect(load({ [name]: content })).rejects.toThrow(cause);
});

test('disclosures in a Stata file are refused likewise, and what Stata exports is read', async () => {
  const { disclosures, problems } = await readFiles({
    'a.csv': STATA,
    'b.csv': ['ticker,released_at,text', 'ZZQ,02may2024 16:05:00,Sales rose.'],
  });
  expect(problems).toEqual([expect.stringMatching(/^a.csv: it is a Stata file/)]);
  expect(disclosures).toMatchObject([{ time: '2024-05-02T16:05:00-04:00' }]);
  const { at } = await load({ 'ZZQ.csv': ['date,prc,ret', '01may2024,100,.', '02may2024,102,.02'] });
  expect(at().reaction.value).toEqual(near(0.02));
});
