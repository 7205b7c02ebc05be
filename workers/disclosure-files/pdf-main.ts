import { once } from 'node:events';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { abortable } from '../abortable.ts';
import { serveParent } from '../child-process.ts';
import type { PdfOrder } from './pdf.ts';

const WATCH_MS = 20;

// PDF.js does not pause while it unpacks, and it unpacks outside the heap that Node can limit.
// So it runs in a thread, and the main thread watches the clock and the memory of the whole process.
if (isMainThread) {
  const thread = new Worker(new URL(import.meta.url));
  serveParent<PdfOrder>(async ({ bytes, limits: { megabytes, seconds } }) => {
    const refusal = new AbortController();
    const refuse = (limit: string): void =>
      refusal.abort(new Error(`the PDF takes over ${limit} to read; save it as text, or as a new PDF`));
    // The thread and PDF.js each take a copy of the file.
    const most = process.memoryUsage.rss() + 2 * bytes.length + megabytes * 1e6;
    const deadline = performance.now() + seconds * 1000;
    const watching = setInterval(() => {
      if (process.memoryUsage.rss() > most) refuse(`${megabytes} MB of memory`);
      if (performance.now() > deadline) refuse(`${seconds} seconds`);
    }, WATCH_MS);
    thread.postMessage(bytes);
    const [pages] = await abortable(once(thread, 'message'), refusal.signal).finally(() =>
      clearInterval(watching),
    );
    return pages;
  });
} else {
  const { pagesOf } = await import('./pdf-pages.ts');
  // A failure ends the thread, and reaches the main one as its error.
  parentPort?.on('message', async (bytes) => parentPort?.postMessage(await pagesOf(bytes)));
}
