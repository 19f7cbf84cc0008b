import { markup } from './markup.js';

export const STYLE = markup`<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2330; --soft: #5d6778; --line: #e4e7ec;
  --bar: #3a76d8; --warn: #b7791f; --bad: #cf3a3a; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151b; --card: #1b2029; --ink: #e7eaf0; --soft: #9aa4b5; --line: #2c3340;
    --bar: #6ea0f0; --warn: #e0a63c; --bad: #f07878; }
}
body { margin: 0 auto; padding: 2rem 1rem; max-width: 68rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
h1 { margin: 0; font-size: 1.6rem; overflow-wrap: anywhere; }
h2 { margin: 0 0 0.7rem; font-size: 1rem; }
a { color: inherit; }
.note, dt, .axis, thead { color: var(--soft); font-size: 0.87rem; }
.note { margin: 0.3rem 0; }
dl, main { display: grid; gap: 1rem; margin: 1rem 0; }
dl { grid-template-columns: repeat(auto-fit, minmax(8rem, 1fr)); }
main { grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); }
dl > div, section { padding: 1rem; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
dd { margin: 0; font-size: 1.5rem; font-weight: 600; }
#shapes, #samples, #rate, #failures { grid-column: 1 / -1; }
#samples { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 0.2rem 0.7rem 0.2rem 0; text-align: left; font-weight: 400; }
.bars th { max-width: 13rem; overflow-wrap: break-word; }
.track { width: 60%; }
.track div { background: var(--line); border-radius: 3px; overflow: hidden; }
.track i { display: block; height: 0.75rem; background: var(--tone, var(--bar)); }
.figure { padding-right: 0; text-align: right; white-space: nowrap; }
.warn { --tone: var(--warn); }
.bad { --tone: var(--bad); color: var(--bad); }
.columns { display: flex; align-items: end; gap: 1px; height: 8rem; border-bottom: 1px solid var(--soft); }
.columns i { flex: 1; background: var(--bar); }
.axis { display: flex; justify-content: space-between; }
.list { table-layout: fixed; }
.list td, .grid tbody td { padding-block: 0.4rem; border-top: 1px solid var(--line); vertical-align: top; overflow-wrap: anywhere; }
.list th:nth-child(3) { width: 3.5rem; }
.changes { grid-column: 1 / -1; }
.changes pre { max-height: 32rem; overflow-y: auto; white-space: pre-wrap; overflow-wrap: anywhere; }
.heading { margin-top: 0.6rem; font-weight: 600; }
.context { color: var(--soft); }
.removed { color: var(--bad); }
.added { color: var(--bar); }
</style>`;
