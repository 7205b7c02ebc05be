import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync);

/** In CI a missing Chromium fails the test. */
export const skipsBrowser = !executablePath && !process.env.CI;

/** A page in headless Chromium, with what it has requested and the errors in its console. */
export async function openPage(options) {
  if (!executablePath) throw new Error('CI must run the browser tests: install chromium.');
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage(options);
  const [requests, errors] = [[], []];
  page.setDefaultTimeout(60_000);
  page.on('request', (request) => requests.push(request.url()));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(error.message));
  return { page, requests, errors };
}

/** What axe-core finds serious or critical on the page as it stands. */
export async function seriousFindings(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'] }));
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const link = (page, name) => page.getByRole('link', { name, exact: true });
export const shown = (page, text) => page.getByText(text).first().waitFor();

/** In the light on a wide screen, or in the dark on a small phone. Nothing may stick out, nor lie out of view in a table. */
export async function checkLooks(page, looks = ['light', 'dark']) {
  for (const colorScheme of looks) {
    const width = colorScheme === 'dark' ? 320 : 1280;
    await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize({ width, height: 720 })]);
    expect(await seriousFindings(page), page.url()).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth'), page.url()).toBe(width);
    const overflowing = await page
      .locator('.scroll, .list td, .list th')
      .evaluateAll((boxes) =>
        boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent),
      );
    expect(overflowing, page.url()).toEqual([]);
  }
}
