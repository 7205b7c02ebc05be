import type { Flag } from '../../disclosure/disclosure.ts';
import type { Measured } from '../../judgment/judgment.ts';
import { formatNewYork } from '../../market/time.ts';
import type { Statement } from '../statements.ts';
import type { Table } from '../tables.ts';
import { type Content, html, type Markup } from './html.ts';

/** More columns of figures than this do not fit a phone. */
const NARROW_COLUMNS = 4;

export function notice(text: Content): Markup {
  return html`<p class="notice">${text}</p>\n`;
}

export function note(text: Content): Markup {
  return html`<p class="note">${text}</p>\n`;
}

export function statement({ text, details = [] }: Statement): Markup {
  const items = details.map((detail) => html`<li>${detail}</li>`);
  return html`<p>${text}</p>${items.length > 0 && html`<ul class="faint">${items}</ul>`}\n`;
}

/** Names with their values. One without a value is left out. */
export function factList(facts: [name: string, value: string | null | undefined][]): Markup {
  return html`<dl class="card">${facts.map(([name, value]) => (value ? html`<dt>${name}</dt><dd>${value}</dd>` : null))}</dl>`;
}

export function table({ title, head, rows, notes }: Table): Markup {
  const columns = head.map((name, at) => (at === 0 ? name : `#${name}`));
  const cells = rows.map(([name = '', ...figures]) => [name, ...figures.map(unbroken)]);
  const kind = head.length > NARROW_COLUMNS ? 'stacks' : '';
  return html`<h3>${title}</h3>\n${tableOf(title, columns, cells, kind)}\n${notes.map(note)}`;
}

/** On a narrow page an interval may break between its words. A date or a signed number never breaks. */
function unbroken(text: string): Content {
  return text.split(' ').map((word, at) => [at > 0 && ' ', html`<span>${word}</span>`]);
}

/** The first cell names its row, and a heading that begins with `#` is of figures. An empty column is left out. */
export function tableOf(name: string, head: string[], rows: Content[][], kind = 'list stacks'): Markup {
  const columns = head
    .map((text, at) => ({
      at,
      title: text.replace(/^#/, ''),
      side: text[0] === '#' && html` class="figure"`,
    }))
    .filter(({ at }) => at === 0 || rows.some((cells) => cells[at]));
  const line = (cells: Content[]): Content =>
    columns.map(({ at, title, side }) =>
      at === 0
        ? html`<th scope="row">${cells[at] ?? null}</th>`
        : html`<td${side} data-name="${title}">${cells[at] ?? null}</td>`,
    );
  return html`<div class="scroll" role="region" aria-label="${name}" tabindex="0"><table class="${kind}">
<thead><tr>${columns.map(({ title, side }) => html`<th scope="col"${side}>${title}</th>`)}</tr></thead>
<tbody>${rows.map((cells) => html`<tr>${line(cells)}</tr>\n`)}</tbody>
</table></div>`;
}

/** In New York. */
export function timeTag(time: number | string, flags: Flag[] = []): Markup {
  const written = formatNewYork(new Date(time).getTime());
  const shown = written.slice(0, flags.includes('date_only') ? 10 : 16).replace('T', ' ');
  return html`<time datetime="${written}">${shown}</time>`;
}

export function rationaleOf({ confidenceSource, rationale }: Measured): Markup {
  if (confidenceSource === 'absent')
    return html`<i>No view. The disclosure lacks the part that this agent reads.</i>`;
  if (confidenceSource === 'violation') return html`<i>No judgment. Neither reply had a label.</i>`;
  return rationale ? html`<bdi>${rationale}</bdi>` : html`<i>No rationale is stored.</i>`;
}
