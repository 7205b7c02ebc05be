import pLimit from 'p-limit';
import { hasWords } from '../../core/disclosure/line.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { ChildProgram, Crash } from '../child-process.ts';

/** A small PDF may unpack to gigabytes, or draw one shape without end. */
const LIMITS = { megabytes: 500, seconds: 120 };
/** A scan may bear a stamp or a page number as text. */
const MIN_WORDS_A_PAGE = 3;
const UNMAPPED = /(?!\s)[\p{Cc}\p{Co}\ufffd]/gu;
const CRASHED = 'reading the PDF ended the process that did it ';

export type PdfOrder = { bytes: Uint8Array; limits: typeof LIMITS };

/** Files are opened ahead of their turn, and each would be allowed the memory again. */
const inTurn = pLimit(1);
/** A process apart, so that a PDF which exhausts the memory takes no paid call down with it. */
const reader = new ChildProgram<PdfOrder, string[]>('workers/disclosure-files/pdf-main');

export function isPdf(head: Buffer): boolean {
  return /^(?:\xef\xbb\xbf)?\s*%PDF-/.test(head.toString('latin1', 0, 1_024));
}

/** A PDF's text layer as fixed-width text: columns stand apart, and a form feed ends each page. */
export async function readPdf(
  bytes: Uint8Array,
  limits = LIMITS,
): Promise<{ text: string; hasPageWithoutText: boolean }> {
  const pages = await inTurn(() => readPages({ bytes, limits }));
  const text = pages.join('\f');
  if (text.replace(UNMAPPED, '').length < text.length * 0.7) {
    throw new InputError("the PDF's fonts do not say which letters they draw; run OCR on it");
  }
  if (!hasWords(text, pages.length * MIN_WORDS_A_PAGE)) {
    throw new InputError('the PDF has no text layer, as with a scan; run OCR on it');
  }
  return { text, hasPageWithoutText: pages.some((page) => !hasWords(page, MIN_WORDS_A_PAGE)) };
}

/** Starting the process takes longer than most PDFs, so it stays while another waits. Only a new one's failure counts. */
async function readPages(order: PdfOrder): Promise<string[]> {
  const wasUsed = reader.isRunning;
  try {
    const pages = await reader.call(order);
    if (inTurn.pendingCount === 0) await reader.end();
    return pages;
  } catch (error) {
    await reader.end();
    if (wasUsed) return readPages(order);
    throw new InputError((error instanceof Crash ? CRASHED : '') + messageOf(error));
  }
}
