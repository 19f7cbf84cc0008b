import { badValue, checkInteger, checkOptionNames } from '../../core/checks.js';
import type { Fields } from '../../core/result-items.js';
import type { Counters, CrawlCounts } from '../../core/stats.js';
import { isFilled } from '../counters.js';

/** What an unattended run must yield. A miss is listed in `stats.missed`. */
export interface Expectations {
  /** The fewest items that the whole run may give. */
  minItems?: number;
  /** For each field, the least share of items, from 0 to 1, in which it must be filled. */
  minFillRate?: Readonly<Record<string, number>>;
}

/** Blanks come in runs on real sites, so a shorter run proves nothing, whatever the odds. */
const SHORTEST_TELLING_RUN = 30;
const ODDS_MID_CRAWL = 1e-6;
const ODDS_AT_THE_END = 0.01;

export function checkExpectations(expectations: Expectations): Expectations {
  checkOptionNames('setExpectations', expectations, ['minItems', 'minFillRate']);
  checkInteger('minItems', expectations.minItems ?? 0, 0);
  for (const [field, rate] of Object.entries(expectations.minFillRate ?? {})) {
    if (!(typeof rate === 'number' && rate >= 0 && rate <= 1))
      throw badValue(`the fill rate of ${field}`, 'from 0 to 1', rate);
  }
  return expectations;
}

/** A sentence for each expectation that a whole run has missed. */
export function missedIn(
  { items, fillRates }: CrawlCounts,
  { minItems = 0, minFillRate = {} }: Expectations,
): string[] {
  const missed = items < minItems ? [`expected at least ${minItems} items, and got ${items}`] : [];
  for (const [field, least] of Object.entries(minFillRate)) {
    const rate = Object.hasOwn(fillRates, field) ? fillRates[field] : 0;
    if (rate < least)
      missed.push(`expected field "${field}" in ${percent(least)} of items, and it is in ${percent(rate)}`);
  }
  return missed;
}

function percent(share: number): string {
  return `${Math.floor(share * 1000 + 1e-6) / 10}%`;
}

interface Watched {
  field: string;
  least: number;
  filled: number;
  /** Items since the last page on which the field was filled. */
  blankRun: number;
}

/** Notices a field that has stopped matching, while its blanks can still be kept from the outputs. */
export class FieldWatch {
  readonly #watched: Watched[];
  #items: number;

  /** `counters` are those of the run so far, so that a resumed crawl is not judged by its last few pages. */
  constructor({ minFillRate = {} }: Expectations, counters: Counters) {
    const rates = Object.entries(minFillRate).filter(([, least]) => least > 0);
    this.#watched = rates.map(([field, least]) => ({
      field,
      least,
      filled: counters.get(`field:${field}`) ?? 0,
      blankRun: 0,
    }));
    this.#items = counters.get('items') ?? 0;
  }

  /** Whether the latest items leave a watched field blank, so that they may yet prove it broken. */
  get isInDoubt(): boolean {
    return this.#watched.some(({ blankRun }) => blankRun > 0);
  }

  observe(pageItems: readonly Fields[]): void {
    this.#items += pageItems.length;
    for (const watched of this.#watched) {
      const filled = pageItems.filter((fields) => isFilled(fields[watched.field])).length;
      watched.filled += filled;
      watched.blankRun = filled > 0 ? 0 : watched.blankRun + pageItems.length;
    }
  }

  /**
   * Names a field that is below its rate after a run of blanks too long to be chance. When no more items are coming,
   * a shorter run will do for a field that never matched.
   */
  verdict(atTheEnd: boolean): string | undefined {
    const broken = this.#watched.find(({ least, filled, blankRun }) => {
      const chance = (1 - least) ** blankRun;
      if (atTheEnd && filled === 0) return chance < ODDS_AT_THE_END;
      return blankRun >= SHORTEST_TELLING_RUN && chance < ODDS_MID_CRAWL && filled < least * this.#items;
    });
    return broken && `field "${broken.field}" was blank in the last ${broken.blankRun} items; check its selector`;
  }
}
