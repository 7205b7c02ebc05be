import { getDocumentProxy } from 'unpdf';
import { checkTextLength } from '../../core/disclosure/limits.ts';
import { raisedText } from '../../core/disclosure/styles.ts';
import { InputError, messageOf } from '../../core/errors.ts';

/** A run of characters on a page, as PDF.js gives it. */
interface Run {
  str: string;
  /** `[a, b, c, d, x, y]`, with y rising from the foot of the page. */
  transform: number[];
  width: number;
}

interface Placed {
  text: string;
  left: number;
  right: number;
  baseline: number;
  size: number;
}

// Distances, as shares of the type's size.
const WORD_GAP = 0.15;
const COLUMN_GAP = 1.2;
const RAISED = 0.2;
const NEXT_LINE = 0.7;
/** A step this much greater than the usual one from line to line begins a paragraph. */
const PARAGRAPH_STEP = 1.25;

/** The text of each page, with its columns apart. */
export async function pagesOf(bytes: Uint8Array): Promise<string[]> {
  const pages: string[] = [];
  let length = 0;
  let pdf: Awaited<ReturnType<typeof getDocumentProxy>> | undefined;
  try {
    // Left to itself, it passes over a page that it cannot read, and warns on standard output.
    pdf = await getDocumentProxy(new Uint8Array(bytes), { stopAtErrors: true, verbosity: 0 });
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      const text = pageText(items);
      page.cleanup();
      length += text.length;
      checkTextLength(length);
      pages.push(text);
    }
    return pages;
  } catch (error) {
    if (error instanceof InputError) throw error;
    if ((error as Error).name === 'PasswordException')
      throw new InputError('the PDF is encrypted; save a copy that opens without a password');
    throw new InputError(`the PDF is damaged (${messageOf(error).replace(/\.$/, '')}); download it again`);
  } finally {
    await pdf?.destroy();
  }
}

/** Runs are taken in the order of their drawing, which keeps a page's columns of prose apart. */
function pageText(runs: Run[]): string {
  const lines: Placed[] = [];
  let isSpaced = false;
  for (const run of runs.map(placed)) {
    const line = lines.at(-1);
    if (run.text.trim() === '') isSpaced ||= run.text !== '';
    else {
      if (line && Math.abs(run.baseline - line.baseline) < Math.max(line.size, run.size) * NEXT_LINE)
        extend(line, run, isSpaced);
      else lines.push(run);
      isSpaced = false;
    }
  }
  const steps = lines.map((line, index) => ((lines[index - 1]?.baseline ?? 0) - line.baseline) / line.size);
  const ordered = steps.filter((step) => step > 0).sort((a, b) => a - b);
  const usual = ordered[ordered.length >> 2] ?? 0;
  return lines
    .map(({ text }, index) => ((steps[index] ?? 0) > usual * PARAGRAPH_STEP ? `\n${text}` : text))
    .join('\n');
}

function extend(line: Placed, run: Placed, isSpaced: boolean): void {
  const gap = (run.left - line.right) / line.size;
  const isRaised = run.size < line.size && run.baseline - line.baseline > line.size * RAISED;
  const space = gap > COLUMN_GAP ? '     ' : isSpaced || Math.abs(gap) > WORD_GAP ? ' ' : '';
  line.text += space + (isRaised ? raisedText(run.text) : run.text);
  line.right = run.right;
  if (run.size > line.size) [line.size, line.baseline] = [run.size, run.baseline];
}

/** Measured along the run's own direction, since a wide table is often drawn on its side. */
function placed({ str, transform, width }: Run): Placed {
  const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = transform;
  const angle = Math.atan2(b, a);
  const left = x * Math.cos(angle) + y * Math.sin(angle);
  const baseline = y * Math.cos(angle) - x * Math.sin(angle);
  return { text: str, left, right: left + width, baseline, size: Math.hypot(c, d) || 1 };
}
