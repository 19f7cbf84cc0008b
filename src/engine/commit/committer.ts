import type { Checkpoint } from '../../core/contracts.js';
import { type EndedRequest, failedRequest } from '../ended-request.js';
import { failureIn } from '../../core/errors.js';
import type { FieldWatch } from './expectations.js';
import type { Flushed, Outputs } from './outputs.js';
import { StalledError } from './stalls.js';
import { Suspects } from './suspects.js';
import type { Reporter } from '../reporter.js';
import type { AcknowledgingScheduler } from '../../core/scheduling.js';
import type { CounterBuffer } from '../counters.js';
import type { ShapeCounters } from '../shape-counters.js';
import type { Stats } from '../../core/stats.js';
import type { Run } from '../../core/task.js';

const GROUP_PAGES = 500;
const GROUP_BYTES = 32 * 2 ** 20;
const GROUP_MILLISECONDS = 200;
/** How many pages may wait on a field that is in doubt. */
const MAX_PAGES_IN_DOUBT = 2000;
/** The checkpoint that keeps `Suspects.hasStopped`. */
const STOPPED = 'pipeline-broken';

export interface CommitterParts {
  scheduler: AcknowledgingScheduler;
  outputs: Outputs;
  reporter: Reporter;
  counters: CounterBuffer;
  shapes: ShapeCounters;
  watch: FieldWatch;
  run: Run;
  /** What the state held when it was opened. */
  stored: { items: number; checkpoints: Readonly<Record<string, Checkpoint>> };
  /** Called when a commit is over. */
  onProgress: () => void;
  /** Called when the crawl must stop: on an error, or without one for a broken field. */
  onHalt: (error?: unknown) => void;
}

/** Commits ended requests in groups: outputs first and acknowledgements after, so that a crash between loses nothing. */
export class Committer {
  /** Set if the crawl was stopped for a field that no longer matches. */
  brokenField: string | undefined;
  readonly #groupPages: number;
  #pending: EndedRequest[] = [];
  #pendingBytes = 0;
  #kept: Record<string, Checkpoint> = {};
  readonly #suspects: Suspects;
  #running: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isDue = false;
  #isDrained = false;
  #isEnding = false;
  #halted = false;

  constructor(private readonly parts: CommitterParts) {
    const { items, checkpoints } = parts.stored;
    this.#suspects = new Suspects(items > 0, checkpoints[STOPPED] === parts.run.id);
    this.#groupPages = parts.run.state === 'memory' && !parts.outputs.stagesItems ? 1 : GROUP_PAGES;
  }

  /** Whether fetching should wait for the outputs to catch up. */
  get isBackedUp(): boolean {
    return this.parts.outputs.outage.isOn || (this.#running !== undefined && this.#isFull());
  }

  get isEmpty(): boolean {
    return this.#running === undefined && this.#pending.length === 0 && this.#suspects.isEmpty;
  }

  /** Stores the outputs' first checkpoints before any row is written, so that a resume always knows its files. */
  begin(checkpoints: Record<string, Checkpoint>): Promise<void> {
    return this.#commit([], false, checkpoints);
  }

  /** Stores a checkpoint of the engine's own with the next commit. */
  keep(name: string, checkpoint: Checkpoint): void {
    this.#kept[name] = checkpoint;
  }

  add(ended: EndedRequest): void {
    if (this.#halted) return;
    this.#pending.push(ended);
    if (ended.delivery) {
      this.#pendingBytes += ended.delivery.bytes;
      this.parts.watch.observe(ended.delivery.items);
    }
    if (this.#isFull()) this.#isDue = true;
    else this.#timer ??= setTimeout(() => this.hurry(false), GROUP_MILLISECONDS);
    this.#next();
  }

  /** Commits without waiting for a full group. `isDrained` says that no more pages can come, so none is held back. */
  hurry(isDrained: boolean): void {
    this.#isDue = this.#pending.length > 0 || (isDrained && !this.#suspects.isEmpty);
    this.#isDrained = isDrained && this.#isDue;
    this.#next();
  }

  /** Commits what is left, and the counts of requests that went back to the queue. */
  async end(): Promise<void> {
    await this.#settled();
    this.#isDue = this.#isDrained = this.#isEnding = true;
    this.#next();
    await this.#settled();
    clearTimeout(this.#timer);
  }

  /** Lets the pipelines act on how the run ended. They may add to `stats.missed`. */
  async finish(stats: Stats): Promise<void> {
    if (this.#halted && !this.brokenField) return;
    const checkpoints = await this.parts.outputs.finish(stats);
    if (Object.keys(checkpoints).length > 0)
      await this.parts.scheduler.ack({ acks: [], checkpoints, counters: new Map() });
  }

  async #settled(): Promise<void> {
    while (this.#running) await this.#running;
  }

  #isFull(): boolean {
    return this.#pending.length >= this.#groupPages || this.#pendingBytes >= GROUP_BYTES;
  }

  #next(): void {
    if (this.#halted) return;
    const { watch, run, onProgress } = this.parts;
    const isDrained = this.#isDrained;
    // One worker's having run dry says nothing of the items that the others find.
    this.brokenField = watch.verdict(isDrained && run.state !== 'shared');
    if (this.brokenField) return this.#halt();
    if (this.#running || !this.#isDue) return;
    if (watch.isInDoubt && !isDrained && this.#pending.length < MAX_PAGES_IN_DOUBT) return;
    const group = this.#pending;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#pending = [];
    this.#pendingBytes = 0;
    this.#isDue = this.#isDrained = false;
    const kept = this.#kept;
    this.#kept = {};
    this.#running = this.#commit(group, isDrained, kept)
      // A stop that gives up on a flush is still only a stop: the pages stay queued.
      .catch((error: unknown) => (error instanceof StalledError && group.length > 0 ? this.#halt() : this.#halt(error)))
      .then(() => {
        this.#running = undefined;
        this.#next();
        onProgress();
      });
  }

  async #commit(
    group: EndedRequest[],
    isDrained: boolean,
    checkpoints: Record<string, Checkpoint> = {},
  ): Promise<void> {
    const { scheduler, outputs, reporter, counters, run } = this.parts;
    const pages = deliveriesIn(group).map(({ page }) => page);
    const { rejected, checkpoints: changed } = await outputs.flush(pages, this.#isEnding);
    const judged = rejected.size === 0 ? group : group.map((ended) => failedIfRejected(ended, rejected));
    const suspects = this.#suspects;
    const hadStopped = suspects.hasStopped;
    const settled = suspects.sift(judged, isDrained);
    if (suspects.error) this.parts.onHalt(suspects.error);
    if (suspects.hasStopped !== hadStopped) changed[STOPPED] = suspects.hasStopped ? run.id : '';
    const deliveries = deliveriesIn(settled);
    for (const { items } of deliveries) for (const fields of items) counters.countItem(fields);
    for (const ended of settled) this.parts.shapes.countEnded(ended);
    counters.countPages(deliveries.length, run.startedAt);
    const acks = settled.map(({ ack }) => ack);
    await scheduler.ack({ acks, checkpoints: { ...checkpoints, ...changed }, counters: counters.take() });
    for (const { ack, delivery, error } of settled) {
      const told = error ? reporter.failed(ack.request, error) : delivery && reporter.succeeded(ack.request);
      if (told) await told;
    }
  }

  /** Whatever is not acknowledged by now never will be: a resumed crawl fetches it again. */
  #halt(...thrown: [error?: unknown]): void {
    this.#halted = true;
    this.#pending = [];
    this.parts.onHalt(...thrown);
  }
}

function deliveriesIn(settled: EndedRequest[]): NonNullable<EndedRequest['delivery']>[] {
  return settled.map(({ delivery }) => delivery).filter((delivery) => delivery !== undefined);
}

function failedIfRejected(ended: EndedRequest, rejected: Flushed['rejected']): EndedRequest {
  const page = ended.delivery?.page;
  if (!page || !rejected.has(page)) return ended;
  return failedRequest(ended.ack.request, failureIn('pipeline', page.url, rejected.get(page)), ended.ack.linkDepth);
}
