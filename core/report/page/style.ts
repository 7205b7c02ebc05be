import { html } from './html.ts';

export const STYLE = html`
:root {
  color-scheme: light dark;
  --page: #faf9f6; --card: #fff; --ink: #1d2228; --faint: #59626d; --rule: #dfddd6; --accent: #24508f;
  --positive: #14663c; --negative: #a82828; --notice: #fdf3d7; --notice-edge: #b98100; --second: #c2620a;
  --fifth1: #a63603; --fifth2: #d07f1c; --fifth3: #7b828a; --fifth4: #3d97cf; --fifth5: #17408b;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171b; --card: #1c2026; --ink: #e6e8eb; --faint: #9ea7b2; --rule: #333a43; --accent: #8fb6f2;
    --positive: #6fd39b; --negative: #f59494; --notice: #332a12; --notice-edge: #dba92f; --second: #f0a35c;
    --fifth1: #f2703a; --fifth2: #f3c482; --fifth3: #9aa1a9; --fifth4: #a3dcf2; --fifth5: #5b97f7;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 62rem; margin: 0 auto; padding: 1.5rem 1.25rem 4rem; overflow-wrap: anywhere;
  background: var(--page); color: var(--ink); font: 1rem/1.55 system-ui, sans-serif;
}
h1, h2 { font-family: Charter, Georgia, serif; line-height: 1.2; }
h1 { margin: 0 0 .5rem; font-size: 2.1rem; }
h2 { margin: 2.75rem 0 1rem; padding-bottom: .4rem; border-bottom: 1px solid var(--rule); font-size: 1.45rem; }
h3 { margin: 1.75rem 0 .5rem; font-size: 1rem; }
p, ul { margin: .5rem 0; }
a { color: var(--accent); }
.faint, dt { color: var(--faint); }
.note { color: var(--faint); font-size: .875rem; }
.notice { padding: .65rem 1rem; border-left: 4px solid var(--notice-edge); background: var(--notice); }
.positive, .up { color: var(--positive); }
.negative, .down { color: var(--negative); }
.card, .scroll, pre { border: 1px solid var(--rule); border-radius: 8px; background: var(--card); }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .45rem 1rem; text-align: left; overflow-wrap: normal; }
.figure { text-align: right; font-variant-numeric: tabular-nums; }
time, .figure > span { white-space: nowrap; }
thead th { color: var(--faint); font-size: .8125rem; font-weight: 600; vertical-align: bottom; }
tbody th { min-width: 7.25em; overflow-wrap: anywhere; font-weight: 400; }
tbody tr { border-top: 1px solid var(--rule); }
.card { margin: .75rem 0; padding: .85rem 1rem; break-inside: avoid; }
#verdict { margin: .75rem 0; padding: .5rem 1rem; border-left: 4px solid var(--accent); }
#verdict p { margin: .25rem 0; }
#verdict p + p, #verdict ~ .notice { font-size: .875rem; }
details.part { border-top: 1px solid var(--rule); }
.part > summary { padding: .6rem 0; }
details.part > summary > h2 { display: inline; margin: 0; padding: 0; border: 0; font-size: 1.15rem; }
.part > section { padding-bottom: 1.5rem; scroll-margin-top: 3.5rem; }
.headline { font: 600 1.3rem/1.3 Charter, Georgia, serif; }
h2 small { margin-left: .4rem; color: var(--faint); font: .8125rem system-ui, sans-serif; white-space: nowrap; }
.pair { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 0 1.5rem; }
.pair table { font-size: .8125rem; }
.pair :is(th, td) { padding-inline: .6rem; }
.pair figure { display: flex; flex-direction: column; justify-content: space-between; }
.plot { display: block; width: 100%; height: auto; margin-top: .5rem; overflow: visible; font-size: 12px; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; }
.main { color: var(--accent); }
.other { color: var(--second); }
.fifth1 { color: var(--fifth1); }
.fifth2 { color: var(--fifth2); }
.fifth3 { color: var(--fifth3); }
.fifth4 { color: var(--fifth4); }
.fifth5 { color: var(--fifth5); }
.card header { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 1.5rem; }
.panel { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: .5rem 1.5rem; font-size: .9rem; }
.panel p { margin-bottom: 0; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: .35rem 1.5rem; }
dd { margin: 0; }
summary { padding: .25rem 0; color: var(--accent); cursor: pointer; }
pre { margin: .25rem 0 .75rem; padding: .85rem 1rem; white-space: pre-wrap; font-size: .8125rem; }
@media print {
  details::details-content { content-visibility: visible; }
  summary { list-style: none; break-after: avoid; }
}
/* Each row becomes a block of named cells, so that nothing lies out of view. */
@media screen and (max-width: 58rem) {
  .stacks, .stacks tbody { display: block; font-size: .875rem; }
  .stacks thead, .stacks td:empty { display: none; }
  .stacks tr { display: flex; flex-wrap: wrap; gap: .5rem 1.25rem; padding: .75rem .85rem; }
  .stacks tbody:first-of-type tr:first-child { border: 0; }
  table.stacks tr > :is(th, td) { min-width: 0; max-width: 100%; padding: 0; text-align: left; }
  .stacks th { width: 100%; font-weight: 600; }
  .stacks [data-name]::before { display: block; color: var(--faint); font-size: .75rem; content: attr(data-name); }
}
@media (max-width: 42rem) {
  body { padding: 1.5rem .85rem 3rem; }
  table, .pair table { font-size: .75rem; }
  thead th { font-size: .7rem; }
  th, td, .pair :is(th, td) { padding: .45rem .25rem; }
  .panel, .pair, dl { grid-template-columns: minmax(0, 1fr); gap: 0; }
  dd { margin-bottom: .5rem; }
}
`;
