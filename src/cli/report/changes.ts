import type { Checkpoint } from '../../core/contracts.js';
import type { TableCheckpoint } from '../../pipeline/sql/run-mark.js';
import { changeTotals, MARGINS } from '../show/changes.js';
import { number } from '../show/numbers.js';
import { type Markup, markup } from './markup.js';

/** A section for each table whose changes the crawl has tracked to its end. */
export function changeSections(checkpoints: Readonly<Record<string, Checkpoint>>): Markup[] {
  const byTable = new Map(trackedIn(checkpoints).map(({ table, changes }) => [table, changes!]));
  return Array.from(byTable, ([table, { counts, sample }], nth) => {
    const total = counts.new + counts.changed + counts.gone;
    const lines = sample.flat().map(({ kind, text }) => markup`<div class="${kind}">${MARGINS[kind]}${text}</div>`);
    const more =
      total > sample.length
        ? `These are ${number(sample.length)} of ${number(total)}; silkline changes shows all.`
        : '';
    return markup`<section id="changes${nth || ''}" class="changes"><h2>Changes in table ${table}</h2><p>${changeTotals(counts)}</p><pre>${lines}</pre><p class="note">${more}</p></section>`;
  });
}

/** A table's checkpoint lies within the record of its output, or within that of a composite. */
function trackedIn(value: unknown): TableCheckpoint[] {
  if (typeof value !== 'object' || value === null) return [];
  const { table, changes } = value as Partial<TableCheckpoint>;
  return typeof table === 'string' && changes?.sample
    ? [value as TableCheckpoint]
    : Object.values(value).flatMap(trackedIn);
}
