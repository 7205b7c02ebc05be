import type { Flag } from '../../../core/disclosure/disclosure.ts';
import type { Label, Measured } from '../../../core/judgment/judgment.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { type Panelist, shownAnswer } from '../../../core/panel/roster.ts';
import { direction } from '../../../core/report/names.ts';
import { signedPercent } from '../../../core/report/numbers.ts';
import { notice } from '../../../core/report/page/blocks.ts';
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

export function rationaleOf({ confidenceSource, rationale }: Measured): Markup {
  if (confidenceSource === 'absent') return html`<i>The disclosure lacks the part that this agent reads.</i>`;
  if (confidenceSource === 'violation') return html`<i>No judgment: neither reply had a label.</i>`;
  return rationale ? html`<bdi>${rationale}</bdi>` : html`<i>No rationale is stored.</i>`;
}

/** A return that a row brought itself may be a percent or a logarithm, so it is not scaled. */
export function signedReturn(value: number, isOwn: boolean): Markup {
  const shown = isOwn ? `${value > 0 ? '+' : ''}${Number(value.toPrecision(4))}` : signedPercent(value);
  return html`<span class="figure ${value === 0 ? '' : direction(value > 0)}">${shown}</span>`;
}

/** In New York. */
export function moment(time: number | string, flags: Flag[] = []): Markup {
  const written = formatNewYork(new Date(time).getTime());
  const shown = written.slice(0, flags.includes('date_only') ? 10 : 16).replace('T', ' ');
  return html`<time datetime="${written}">${shown}</time>`;
}

/** A part of a bar, as a share of its width. */
export function width(share: number): string {
  return `width: ${(100 * (share || 0)).toFixed(2)}%`;
}

/** Messages begin in lower case, to follow "error: ". One that begins with a name, such as a file's, stays. */
export function sentence(message: string): string {
  return message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.?]$/, '$&.');
}

export function problem(message: string): Markup {
  return html`<p class="notice problem">${sentence(message)}</p>`;
}

export function done(message: string): Markup {
  return html`<p class="notice done">${message}</p>`;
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

/** A heading that begins with `#` is of a column of figures. On a narrow screen, each cell shows its own heading. */
export function listTable(name: string, head: string[], rows: Content[][]): Markup {
  const kind = (at: number): Content => head[at]?.startsWith('#') === true && html` class="figure"`;
  const names = head.map((text) => text.replace(/^#/, ''));
  return html`<div class="scroll" role="region" aria-label="${name}" tabindex="0"><table class="list stacks">
<thead><tr>${names.map((text, at) => html`<th scope="col"${kind(at)}>${text}</th>`)}</tr></thead>
<tbody>${rows.map((cells) => html`<tr>${cells.map((cell, at) => html`<td${kind(at)} data-name="${names[at] ?? ''}">${cell}</td>`)}</tr>\n`)}</tbody>
</table></div>`;
}

/** The script keeps such a part up to date, for as long as any part of the page `changes`. */
export function liveRegion(id: string, content: Content, changes = true): Markup {
  return html`<div id="${id}" data-live="${String(changes)}">${content}</div>`;
}
