import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import writeXlsx from 'write-excel-file/node';
import { formatNewYork } from '../../core/market/time.ts';
import { listInputs } from '../../workers/disclosure-files/list-inputs.ts';
import { readDisclosures } from '../../workers/disclosure-files/read-disclosures.ts';
import { scratchFolder } from './cli.ts';

/** Writes `{ path: content }` into a new folder. A list is a file's lines. */
export function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), Array.isArray(content) ? `${content.join('\n')}\n` : content);
  }
  return folder;
}

export function fileOf(name, content) {
  return join(folderOf({ [name]: content }), name);
}

/** The disclosures in these files, each with its `time` and `body`, and the problems as `file:line: cause`. */
export async function readFiles(files, flags = {}) {
  const folder = folderOf(files);
  const [disclosures, problems] = [[], []];
  for await (const found of readDisclosures(await listInputs([folder]), flags)) {
    if ('problem' in found) problems.push(`${found.origin}: ${found.problem}`.replaceAll(`${folder}/`, ''));
    else {
      const { releasedAt, source } = found.disclosure;
      disclosures.push({ ...found.disclosure, time: formatNewYork(releasedAt), body: source.body });
    }
  }
  return { disclosures, problems };
}

/** `{ sheet: rows }`. A Date is written as a spreadsheet's date, which has no zone. */
export function workbook(sheets) {
  const cellOf = (value) => (value instanceof Date ? { value, format: 'yyyy-mm-dd hh:mm' } : value);
  const named = Object.entries(sheets).map(([sheet, rows]) => ({
    sheet,
    data: rows.map((row) => row.map(cellOf)),
  }));
  return writeXlsx(named).toBuffer();
}

export function parquet(records, options = {}) {
  const columnData = Object.keys(records[0]).map((name) => ({ name, data: records.map((row) => row[name]) }));
  return Buffer.from(parquetWriteBuffer({ columnData, ...options }));
}

/** An 8-K. `cover` lists the `[title, symbol]` of each security on its cover page. */
export function filingText({
  serial = 1,
  accepted = '20240502162000',
  ciks = [1],
  cover = [],
  form = '8-K',
}) {
  const rows = cover.map(([title, symbol]) => `<tr><td>${title}</td><td>${symbol}</td><td>NYSE</td></tr>`);
  return [
    '<SEC-DOCUMENT>',
    '<SEC-HEADER>',
    ...(accepted ? [`<ACCEPTANCE-DATETIME>${accepted}`] : []),
    `ACCESSION NUMBER:\t0099900001-24-${String(serial).padStart(6, '0')}`,
    `CONFORMED SUBMISSION TYPE:\t${form}`,
    'FILED AS OF DATE:\t20240503',
    ...ciks.flatMap((cik) => [`COMPANY CONFORMED NAME:\tFIRM ${cik}`, `CENTRAL INDEX KEY:\t${cik}`]),
    '</SEC-HEADER>',
    `<DOCUMENT>\n<TYPE>${form}\n<TEXT>`,
    '<html><body><p>FORM 8-K</p><p>CURRENT REPORT</p><table>',
    '<tr><td>Title of each class</td><td>Trading Symbol(s)</td><td>Name of each exchange</td></tr>',
    ...rows,
    '</table><p><b>Item 8.01 Other Events.</b></p><p>The plant has reopened.</p></body></html>',
    '</TEXT>\n</DOCUMENT>\n</SEC-DOCUMENT>',
  ].join('\n');
}
