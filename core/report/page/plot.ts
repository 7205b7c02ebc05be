import { type PlotOptions, plot } from '@observablehq/plot';
// The same library as one file, which loads in a third of the time.
import { parseHTML } from 'linkedom/worker';
import { drawing, html, type Markup } from './html.ts';

/** Near a phone's width, so that the lettering is as legible there as in half of a wide page. */
const WIDTH = 420;

/** The style sheet's colours, which follow the reader's light or dark scheme. */
export const COLOURS = { main: 'var(--accent)', other: 'var(--second)', faint: 'var(--faint)' };
export type Series = keyof typeof COLOURS;

export const CHANCE_LINE = { stroke: COLOURS.faint, strokeDasharray: '4 3' };

export interface Chart {
  title: string;
  legend?: [Series, string][];
  caption: string;
  options: PlotOptions;
}

/** A chart as inline SVG. The table beside it has the same figures for those who cannot see it. */
export function chart({ title, legend = [], caption, options }: Chart): Markup {
  const { document } = parseHTML('<html></html>');
  const svg = plot({
    document,
    width: WIDTH,
    height: 280,
    marginTop: 26,
    marginBottom: 40,
    className: 'plot',
    ...options,
  });
  // The page's security policy allows its own style sheet and no other.
  svg.querySelector('style').remove();
  // Plot labels its groups, which ARIA forbids, and the chart as a whole has its name below.
  svg.setAttribute('aria-hidden', 'true');
  const keys = legend.map(([series, name]) => html`<span><span class="${series}">●</span> ${name}</span>`);
  return html`<figure class="card">
<figcaption><b>${title}</b>${keys.length > 0 && html`<span class="legend note">${keys}</span>`}</figcaption>
<div role="img" aria-label="${title}">${drawing(svg)}</div>
<p class="note">${caption}</p>
</figure>\n`;
}
