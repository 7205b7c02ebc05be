import type { Statement } from '../statements.ts';
import type { Table } from '../tables.ts';
import { html, type Markup } from './html.ts';

export function notice(text: string): Markup {
  return html`<p class="notice">${text}</p>\n`;
}

export function note(text: string): Markup {
  return html`<p class="note">${text}</p>\n`;
}

export function statement({ text, details = [] }: Statement): Markup {
  const items = details.map((detail) => html`<li>${detail}</li>`);
  return html`<p>${text}</p>${items.length > 0 && html`<ul class="faint">${items}</ul>`}\n`;
}

export function table({ title, head, rows, notes }: Table): Markup {
  const body = rows.map(
    ([name = '', ...figures]) => html`<tr><th scope="row">${name}</th>${figures.map(cell)}</tr>\n`,
  );
  return html`<h3>${title}</h3>
<div class="scroll" role="region" aria-label="${title}" tabindex="0"><table>
<thead><tr>${head.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
<tbody>${body}</tbody>
</table></div>
${notes.map(note)}`;
}

/** On a narrow page an interval may break between its words. A date or a signed number never breaks. */
function cell(text: string): Markup {
  const words = text.split(' ').map((word, at) => [at > 0 && ' ', html`<span>${word}</span>`]);
  return html`<td>${words}</td>`;
}
