import type { PageRef } from '../core/result-items.js';

/** Rows that wait for their page's flush. Those of a page that fails are forgotten together with the page. */
export class Staged<Row> {
  readonly #rows = new WeakMap<PageRef, Row[]>();

  add(page: PageRef, row: Row): void {
    const rows = this.#rows.get(page);
    if (rows) rows.push(row);
    else this.#rows.set(page, [row]);
  }

  /** The rows stay staged, since a flush may be tried again. */
  of(page: PageRef): readonly Row[] {
    return this.#rows.get(page) ?? [];
  }
}
