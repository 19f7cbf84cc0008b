import { type Counters, familyOf } from '../../core/stats.js';
import { duration, rate } from '../show/numbers.js';
import { type Markup, markup } from './markup.js';

export interface Bar {
  label: string;
  value: number;
  /** The value as it is shown. */
  figure: string;
  tone?: 'warn' | 'bad';
}

const MOST_COLUMNS = 120;

/** A table with a bar in each row. `full` is the value that fills a row. */
export function barChart(bars: readonly Bar[], full = Math.max(...bars.map(({ value }) => value))): Markup {
  if (bars.length === 0) return markup`<p class="note">None.</p>`;
  const rows = bars.map(({ label, value, figure, tone }) => {
    const width = value > 0 ? Math.max(0.5, (value / full) * 100).toFixed(1) : 0;
    return markup`<tr class="${tone}"><th scope="row">${label}</th><td class="track"><div><i style="width:${width}%"></i></div></td><td class="figure">${figure}</td></tr>`;
  });
  return markup`<table class="bars">${rows}</table>`;
}

/** Pages a second over the run. The stored spans widen with its age, so they are spread over columns of one width. */
export function rateChart(counters: Counters): Markup {
  const spans = familyOf(counters, 'time').map(([name, pages]) => {
    const [start, width] = name.split('+').map(Number);
    return { start, width, pages };
  });
  if (spans.length === 0) return markup`<p class="note">No page has been delivered.</p>`;
  const end = Math.max(...spans.map(({ start, width }) => start + width));
  const step = Math.ceil(end / MOST_COLUMNS);
  const rates = Array.from({ length: Math.ceil(end / step) }, (_, column) => {
    const [from, to] = [column * step, Math.min((column + 1) * step, end)];
    const share = (start: number, width: number): number =>
      Math.max(0, Math.min(to, start + width) - Math.max(from, start)) / width;
    return spans.reduce((sum, { start, width, pages }) => sum + pages * share(start, width), 0) / (to - from);
  });
  const peak = Math.max(...rates);
  const columns = rates.map(
    (value, column) =>
      markup`<i style="height:${((value / peak) * 100).toFixed(1)}%" title="${rate(value)} pages a second at ${duration(column * step * 1000)}"></i>`,
  );
  return markup`<p class="note">Peak: ${rate(peak)} pages a second</p>
<div class="columns" role="img" aria-label="Pages a second over the run">${columns}</div>
<div class="axis"><span>0 s</span><span>${duration(end * 1000)}</span></div>`;
}
