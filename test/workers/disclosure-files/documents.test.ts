import { deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { readPdf } from '../../../workers/disclosure-files/pdf.ts';
import { readFiles } from '../../support/input-files.ts';
import { pdf } from '../../support/pdf.ts';

const RELEASE = [
  [
    [50, 750, 'Tarnwick Pumps'],
    [50, 700, 'After the loss of two large customers in the spring, we do not'],
    [50, 688, 'expect sales to grow, and have put off the plant planned for'],
    [50, 676, 'Harbour Town. The board has also decided that it will halve the'],
    [300, 40, '1'],
  ],
  [
    [50, 750, 'Tarnwick Pumps'],
    [50, 700, 'dividend.'],
    [50, 660, 'Net sales'],
    [250, 660, '$12'],
    [268, 664, '3', 6],
    [350, 660, '$14'],
    [300, 40, '2'],
  ],
];

describe('a PDF', () => {
  test.each([
    ['release.pdf', pdf(RELEASE)],
    ['release.htm', pdf(RELEASE)],
    ['release.pdf.gz', gzipSync(pdf(RELEASE))],
  ])('saved as %s gives its paragraphs and rows', async (name, bytes) => {
    const { disclosures } = await readFiles({ [name]: bytes }, { releasedAt: '2024-05-02' });
    expect(cleanSource(disclosures[0].source).text.split('\n')).toEqual([
      'Tarnwick Pumps',
      'After the loss of two large customers in the spring, we do not expect sales to grow, and have put off the plant planned for Harbour Town. The board has also decided that it will halve the dividend.',
      'Net sales | $12[3] | $14',
    ]);
  });

  test('is flagged if a page has no text', async () => {
    const files = { 'a.pdf': pdf(RELEASE), 'b.pdf': pdf([...RELEASE, [[300, 40, '3']]]) };
    const { disclosures } = await readFiles(files, { releasedAt: '2024-05-02 16:05 ET' });
    expect(disclosures.map(({ flags }) => flags)).toEqual([[], ['pdf_only_exhibit']]);
  });

  test('that unpacks to more than the memory allowed is refused, and the next is read', async () => {
    const packed = deflateSync(Buffer.alloc(300e6, ' ')).toString('latin1');
    const stream = `/Filter /FlateDecode /Length ${packed.length} >>\nstream\n${packed}`;
    const swollen = Buffer.from(
      pdf([[]])
        .toString()
        .replace('/Length 0 >>\nstream\n', () => stream),
      'latin1',
    );
    expect(
      await readFiles({ 'a.pdf': swollen, 'b.pdf': pdf(RELEASE) }, { releasedAt: '2024-05-02' }),
    ).toMatchObject({
      disclosures: [{ body: expect.stringContaining('halve the') }],
      problems: [expect.stringContaining('a.pdf: the PDF takes over 500 MB of memory to read')],
    });
  });

  test('is read whole, also after one that fails', async () => {
    const [good, cut] = [pdf(RELEASE), pdf(RELEASE).subarray(0, 400)];
    const read = await Promise.allSettled([good, cut, good, good].map((bytes) => readPdf(bytes)));
    const [{ value }] = read;
    expect(value.text).toContain('Harbour Town');
    expect(read.map((each) => each.value ?? each.reason.message)).toEqual([
      value,
      expect.stringContaining('the PDF is damaged'),
      value,
      value,
    ]);
  });

  test('that takes too long is refused', async () => {
    await expect(readPdf(pdf(RELEASE), { megabytes: 500, seconds: 0.001 })).rejects.toThrow(
      'takes over 0.001 seconds',
    );
  });
});

const KEY = `<${'ab'.repeat(32)}>`;
const ENCRYPTED = `/ID [${KEY} ${KEY}] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${KEY} /U ${KEY} >>`;
const BLOCKED = '<html><title>SEC.gov | Request Rate Threshold Exceeded</title><p>Wait.</p></html>';

// None has a release time, which is not what is wrong with them.
test.each([
  ['scan.pdf', pdf([[[300, 40, 'Page 1']], []]), 'the PDF has no text layer'],
  ['locked.pdf', pdf(RELEASE, ENCRYPTED), 'the PDF is encrypted'],
  ['cut.pdf', pdf(RELEASE).subarray(0, 400), 'the PDF is damaged'],
  ['page.pdf', '<html><p>Sign in.</p></html>', 'it is named as a PDF, but is none'],
  ['empty.pdf', '', 'it is empty'],
  ['full-submission.txt', BLOCKED, "This is a server's error page"],
  ['0099900001-24-000001.nc', BLOCKED, "This is a server's error page"],
  ['notes.txt', '{\\rtf1\\ansi Sales fell.}', 'it is an RTF document'],
  ['word.txt', Buffer.from('PK\x03\x04\xff\xfe', 'latin1'), 'it is a zip archive or an Office document'],
])('%s is refused for its real cause', async (name, content, cause) => {
  expect(await readFiles({ [name]: content })).toEqual({
    disclosures: [],
    problems: [expect.stringContaining(`${name}: ${cause}`)],
  });
});
