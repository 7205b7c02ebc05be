import type { Response } from 'express';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import { STYLE } from '../../../core/report/page/style.ts';
import type { Holdup } from '../../operations/runs/holdups.ts';
import { API_PATH, BOARD_PATH } from '../paths.ts';
import { liveRegion, problem } from './parts.ts';

const SECTIONS = {
  Predictions: '/',
  Today: '/today',
  Backfills: '/backfills',
  Evaluation: '/evaluation',
  Review: '/review',
};

const SHEETS = ['pages', 'forms', 'lists', 'disclosure'];

export interface Page {
  title: string;
  section?: keyof typeof SECTIONS;
  /** Where it is not the title. */
  heading?: Markup;
  /** What the page shows, for a reader who has not seen it before. */
  lead: Content;
  actions?: Content;
  body: Content;
}

/** Where the script shows the reply to a form that it has posted. */
export const FEEDBACK = html`<div id="feedback" role="status"></div>
<noscript><p class="notice">The buttons of this page need JavaScript.</p></noscript>`;

export function sendFeedback(response: Response, feedback: Content): void {
  response.set('Cache-Control', 'no-store').type('html').send(html`${feedback}`.source);
}

/** The report's style comes first, so that the pages have its colours and can show it whole. */
export function sendPage(response: Response, page: Page): void {
  const { title, section, heading = title, lead, actions = null, body } = page;
  const links = Object.entries(SECTIONS).map(
    ([name, path]) => html`<a href="${path}"${name === section && html` aria-current="page"`}>${name}</a>`,
  );
  const holdups: Holdup[] = response.locals.holdups ?? [];
  const notices = holdups.map(({ cause }) => problem(cause));
  sendFeedback(
    response,
    html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Tribunal</title>
<link rel="icon" href="/static/icon.svg">
<style>${STYLE}</style>
${SHEETS.map((name) => html`<link rel="stylesheet" href="/static/${name}.css">`)}
<script type="module" src="/static/pages.js"></script>
</head>
<body>
<header class="top"><div class="width">
<a class="skip" href="#content">Skip to the content</a>
<span class="brand"><img src="/static/icon.svg" alt="" width="24" height="24"><span>Tribunal</span></span>
<nav aria-label="Pages">${links}</nav>
</div></header>
<main id="content" class="width">
<p id="offline" class="notice" hidden>The server does not answer, so this page may be out of date.</p>
${liveRegion('holdups', notices, holdups.length > 0)}
<div class="heading"><div><h1>${heading}</h1><p class="faint">${lead}</p></div><div class="actions">${actions}</div></div>
${body}
</main>
<footer class="width note"><span>A research tool, not investment advice. Times are New York's.</span>
<span><a href="${BOARD_PATH}">Job queues (Bull Board)</a> · <a href="${API_PATH}/openapi.json">API</a></span></footer>
</body>
</html>
`,
  );
}
