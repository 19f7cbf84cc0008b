import { inspect } from 'node:util';
import { maskSecrets } from '../base/secrets.js';
import type { SkippedLink } from '../core/page.js';
import type { Request } from '../core/request.js';
import type { Fields } from '../core/result-items.js';
import { OTHER_SHAPES, samplesIn, shapesIn, type ShapeStats } from '../core/shape-stats.js';
import type { Counters } from '../core/stats.js';
import type { Run } from '../core/task.js';
import { shapeOf } from '../core/web/shape.js';
import type { CounterBuffer } from './counters.js';
import type { EndedRequest } from './ended-request.js';

const MOST_SHAPES = 500;
const MOST_SAMPLES = 12;
const SAMPLES_OF_A_SHAPE = 3;
const SAMPLE_FIELDS = 12;
const SAMPLE_CHARACTERS = 160;

/** The names of one shape's counters, made once. */
type Names = Record<keyof ShapeStats, string> & { samples: number };

/** Counts pages, items, skips and failures by the shape of their URLs, and keeps a few items of a stored crawl for its report. */
export class ShapeCounters {
  readonly #names = new Map<string, Names>();
  #samplesLeft: number;

  constructor(
    private readonly counters: CounterBuffer,
    stored: Counters,
    run: Run,
  ) {
    for (const shape of Object.keys(shapesIn(stored))) this.#namesOf(shape);
    this.#samplesLeft = run.state === 'memory' ? 0 : MOST_SAMPLES - samplesIn(stored).length;
  }

  /** Called for each request as it is acknowledged. */
  countEnded({ ack: { request, result }, delivery }: EndedRequest): void {
    // A revisit, or a redirect to a known page, is no page of its own.
    if (result === 'followed' && (request.revisit || request.data.redirects)) return;
    const names = this.#namesOf(shapeOf(request.address.href));
    this.counters.count(delivery ? names.pages : result === 'failed' ? names.failed : names.skipped);
    if (!delivery?.items.length) return;
    this.counters.count(names.items, delivery.items.length);
    for (let i = 0; i < delivery.items.length && this.#samplesLeft > 0 && names.samples < SAMPLES_OF_A_SHAPE; i++) {
      names.samples++;
      this.#samplesLeft--;
      this.counters.count(`sample:${sampleOf(delivery.items[i])}`);
    }
  }

  /** Links to other origins are left out, since their shapes would crowd out the site's own. */
  countLinks({ address }: Request, skipped: readonly SkippedLink[]): void {
    const start = `${address.origin.href}/`;
    for (const [url] of skipped) {
      if (url.startsWith(start) && url !== address.href) this.counters.count(this.#namesOf(shapeOf(url)).skipped);
    }
  }

  #namesOf(shape: string): Names {
    let names = this.#names.get(shape);
    if (names) return names;
    if (this.#names.size >= MOST_SHAPES && shape !== OTHER_SHAPES) return this.#namesOf(OTHER_SHAPES);
    const [pages, items, skipped, failed] = ['pages', 'items', 'skipped', 'failed'].map(
      (count) => `shape:${count}:${shape}`,
    );
    this.#names.set(shape, (names = { pages, items, skipped, failed, samples: 0 }));
    return names;
  }
}

function sampleOf(fields: Fields): string {
  const shorten = (text: string): string =>
    text.length > SAMPLE_CHARACTERS ? `${text.slice(0, SAMPLE_CHARACTERS)}…` : text;
  const show = (value: unknown): string =>
    typeof value === 'string' ? value : inspect(value, { depth: 1, maxArrayLength: 20, breakLength: Infinity });
  const entries = Object.entries(fields).slice(0, SAMPLE_FIELDS);
  const shown = entries.map(([name, value]) => [
    shorten(name),
    value == null ? null : maskSecrets(shorten(show(value))),
  ]);
  return JSON.stringify(Object.fromEntries(shown));
}
