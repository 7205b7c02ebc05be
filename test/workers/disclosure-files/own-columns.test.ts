import { expect, test } from 'vitest';
import { listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import { readDisclosures } from '../../../workers/disclosure-files/read-disclosures.ts';
import { fileOf } from '../../support/input-files.ts';

async function disclosureIn(name, lines) {
  for await (const row of readDisclosures(await listInputs([fileOf(name, lines)]), {})) return row.disclosure;
}

test("a row's other cells are carried as written, and are no part of its id", async () => {
  const row = 'ZZQA,2024-05-02 16:05,Kite sales fell.';
  const plain = await disclosureIn('plain.csv', ['ticker,released_at,text', row]);
  const wide = await disclosureIn('wide.csv', [
    'ticker,released_at,text,gvkey,permno,size,size,__proto__',
    `${row},001690,,1.50,-2,x`,
  ]);
  expect(Object.entries(wide.columns)).toEqual([
    ['gvkey', '001690'],
    ['permno', ''],
    ['size', '1.50'],
    ['size_2', '-2'],
    ['__proto__', 'x'],
  ]);
  expect({ ...wide, columns: undefined }).toEqual(plain);
});

test('a call in turns keeps only the columns on which its turns agree', async () => {
  const { columns } = await disclosureIn('turns.csv', [
    'ticker,released_at,gvkey,words,speaker,text',
    'ZZQA,2024-05-02 16:05,001690,3,Pim Quillon,Kite sales fell.',
    'ZZQA,2024-05-02 16:05,001690,1,Osk Fennimarsh,Why?',
  ]);
  expect(columns).toEqual({ gvkey: '001690' });
});
