import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { serveParent } from '../child-process.ts';
import type { PdfOrder } from './pdf.ts';

const WATCH_MS = 20;

// PDF.js does not pause while it unpacks, and it unpacks outside the heap that Node can limit.
// So it runs in a thread, and the main thread watches the clock and the memory of the whole process.
if (isMainThread) {
  serveParent<PdfOrder>(
    ({ bytes, limits: { megabytes, seconds } }) =>
      new Promise((resolve, reject) => {
        const refuse = (limit: string): void =>
          reject(new Error(`the PDF takes over ${limit} to read; save it as text, or as a new PDF`));
        // The thread and PDF.js each take a copy of the file.
        const most = process.memoryUsage.rss() + 2 * bytes.length + megabytes * 1e6;
        setInterval(() => process.memoryUsage.rss() > most && refuse(`${megabytes} MB of memory`), WATCH_MS);
        setTimeout(() => refuse(`${seconds} seconds`), seconds * 1000);
        new Worker(new URL(import.meta.url), { workerData: bytes })
          .on('message', resolve)
          .on('error', reject);
      }),
  );
} else {
  const { pagesOf } = await import('./pdf-pages.ts');
  parentPort?.postMessage(await pagesOf(workerData));
}
