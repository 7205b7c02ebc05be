import type { Label, Measured } from '../../../core/judgment/judgment.ts';
import { type Panelist, shownAnswer } from '../../../core/panel/roster.ts';
import { direction } from '../../../core/report/names.ts';
import { signedPercent } from '../../../core/report/numbers.ts';
import { note, notice, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import type { Run } from '../../../db/runs/runs.ts';

const SIGNS: Record<Label, string> = { positive: '+', neutral: '○', negative: '−' };

export function labelChip(label: Label): Markup {
  return html`<span class="chip ${label}"><span aria-hidden="true">${SIGNS[label]}</span> ${label}</span>`;
}

/** A measure's labels are the user's words, and have no sign or colour. */
export function answerChip(panelist: Panelist, answer: Measured): Markup {
  if (!shownAnswer(panelist, answer)) return html`<span class="faint">no answer</span>`;
  if (panelist.kind === 'measure') return html`<span class="chip"><bdi>${answer.label}</bdi></span>`;
  return labelChip(answer.label as Label);
}

export function directionMark(up: boolean): Markup {
  return html`<b class="call ${direction(up)}"><span aria-hidden="true">${up ? '▲' : '▼'}</span> ${up ? 'Up' : 'Down'}</b>`;
}

/** A return that a row brought itself may be a percent or a logarithm, so it is not scaled. */
export function signedReturn(value: number, isOwn: boolean): Markup {
  const shown = isOwn ? `${value > 0 ? '+' : ''}${Number(value.toPrecision(4))}` : signedPercent(value);
  return html`<span class="figure ${value === 0 ? '' : direction(value > 0)}">${shown}</span>`;
}

/** A part of a bar, as a share of its width. */
export function width(share: number): string {
  return `width: ${(100 * (share || 0)).toFixed(2)}%`;
}

/**
 * Messages begin in lower case, to follow "error: ". One that begins with a name, such as a file's, stays. They call
 * an agent as its worker's command does, which only a command in backticks needs here.
 */
export function sentence(message: string): string {
  return message
    .replace(/`[^`]*`|\bagent:(\w+)/g, (command, agent) => (agent ? `the ${agent} agent` : command))
    .replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase())
    .replace(/[^.?]$/, '$&.');
}

export function problem(message: string): Markup {
  return html`<p class="notice problem">${sentence(message)}</p>`;
}

/** It has its time, since it stays on the page while the work moves on. */
export function done(message: string): Markup {
  return html`<p class="notice done">${message} <span class="note">${timeTag(Date.now())}</span></p>`;
}

export function emptyState(advice: Content): Markup {
  return html`<p class="empty">${advice}</p>`;
}

export function underWay(message: string): Markup {
  return html`<p class="empty" aria-busy="true">${message}</p>`;
}

/** What a run's report opens with, such as that its data is fictional. */
export function runNotices(run: Run | undefined): Content {
  return run?.notices.map(notice) ?? null;
}

/** A form that chooses what its page shows. After Back, a browser would fill it with what was chosen for the next page. */
export function choiceForm(path: string, fields: Content, searchButtons?: Content): Markup {
  const kind = searchButtons ? html`class="filters" role="search"` : html`class="actions"`;
  return html`<form ${kind} action="${path}" autocomplete="off">${fields}${searchButtons ?? html`<button>Show</button>`}</form>`;
}

/** `choices` are values with their names. */
export function select(name: string, choices: [string, string][], chosen = ''): Markup {
  const options = choices.map(
    ([value, text]) => html`<option value="${value}"${value === chosen && html` selected`}>${text}</option>`,
  );
  return html`<select id="${name}" name="${name}">${options}</select>`;
}

/** The control must have the id `name`. */
export function field(name: string, label: string, control: Markup, hint?: Content): Markup {
  return html`<div class="field"><label for="${name}">${label}</label>${control}${hint !== undefined && html`<span class="note">${hint}</span>`}</div>`;
}

export function postButton(path: string, text: string, name = text): Markup {
  return html`<form method="post" action="${path}"><button aria-label="${name}">${text}</button></form>`;
}

export function linkButton(path: string, text: Content, kind = ''): Markup {
  return html`<a class="button ${kind}" href="${path}">${text}</a>`;
}

/** A section's title, with a sentence that explains it and what can be done there. */
export function subheading(title: string, lead: Content, beside: Content = null): Markup {
  return html`<div class="heading"><div><h2>${title}</h2>${note(lead)}</div>${beside}</div>`;
}

/** The script keeps such a part up to date, for as long as any part of the page `changes`. */
export function liveRegion(id: string, content: Content, changes = true): Markup {
  return html`<div id="${id}" data-live="${String(changes)}">${content}</div>`;
}
