import { StateError } from '../../core/errors.js';
import type { Checkpoint } from '../../core/contracts.js';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import type { CrawlState } from '../../core/scheduling.js';
import { newRun, type Run } from '../../core/task.js';
import type { Rank } from '../frontier/entry.js';
import { Frontier } from '../frontier/frontier.js';
import { stateOf } from '../frontier/store.js';
import { type DurableSchedulerOptions, isDeepening, type StoredOptions } from '../options.js';
import { NO_LIMITS } from '../queue-scheduler.js';
import { CrashJournal } from './crash-journal.js';
import { FileStore } from './file-store.js';
import { StateFile } from './state-file.js';

/** Past this many queued requests in memory, they are left to the file and read back as their turn comes. */
const MAX_ENTRIES_IN_MEMORY = 20_000;

/** What the `crawl` table says of the crawl as a whole. */
export interface Header {
  name: string;
  run: Pick<Run, 'id' | 'startedAt'>;
  options: StoredOptions;
  /** True while a process has the state open, and so also after a crash. */
  isOpen?: boolean;
}

export function headerOf(file: StateFile): Header | undefined {
  const rows = [...file.readTable<string>('crawl')];
  return rows.length === 0 ? undefined : (parsed(file, rows) as unknown as Header);
}

export function checkpointsOf(file: StateFile): Record<string, Checkpoint> {
  return parsed(file, [...file.readTable<string>('checkpoints')]);
}

export interface OpenOptions extends Pick<DurableSchedulerOptions, 'start' | 'retryFailed'> {
  /** Empty if it is not known. */
  name: string;
  options: StoredOptions;
  maxPages: number;
}

/** An open file cache. What opening changes (a fresh start, a higher limit, retries) is stored by the first commit. */
export class FileCache {
  readonly run: Run;
  readonly frontier: Frontier;
  readonly journal: CrashJournal;
  readonly #store: FileStore;
  /** The `sequence` counter at the last commit. */
  #committedSequence: number;
  /** Entries that cannot be unloaded, as of the last try: those that are out or delayed. */
  #resident = 0;

  static open(directory: string, opening: OpenOptions): FileCache {
    const file = StateFile.own(directory);
    try {
      return new FileCache(file, opening);
    } catch (error) {
      file.close();
      throw error;
    }
  }

  private constructor(
    readonly file: StateFile,
    { name, options, start, retryFailed, maxPages }: OpenOptions,
  ) {
    const stored = headerOf(file);
    const startsOver =
      stored !== undefined && (start === 'fresh' || (start === 'recrawl' && isFinished(file, maxPages)));
    const resumed = startsOver ? undefined : stored;
    if (resumed?.name && name && resumed.name !== name) {
      const problem = `the state in ${file.directory} belongs to the crawl "${resumed.name}", not "${name}"`;
      throw new StateError('OTHER_CRAWL', `${problem}; use another directory, or give that name (--name, or setUUID)`);
    }
    const deepens = resumed !== undefined && isDeepening(resumed.options, options, file.directory);
    if (startsOver)
      file.use((database) =>
        database.exec('DELETE FROM requests; DELETE FROM counters; DELETE FROM cookies; DELETE FROM redirects'),
      );
    this.run = {
      ...newRun('file'),
      ...resumed?.run,
      resumed: resumed !== undefined,
      startsOver,
      ...(start === 'recrawl' && { recrawl: true }),
    };
    const header: Header = {
      name: name || (resumed?.name ?? ''),
      run: { id: this.run.id, startedAt: this.run.startedAt },
      options,
      isOpen: true,
    };
    file.writeTable('crawl', stringified(header));

    this.#store = new FileStore(file);
    this.frontier = new Frontier({ ...options, levelLimit: options.levelLimit ?? Infinity }, this.#store, NO_LIMITS);
    for (const [host, rank] of this.#store.queueHeads()) this.frontier.pending.hosts.setStored(host, rank);
    this.#committedSequence = this.#store.counters.get('sequence') ?? 0;
    this.journal = new CrashJournal(file, this.frontier, this.run.id, resumed?.isOpen ?? false);
    if (retryFailed) {
      this.frontier.requeueRedirected();
      this.#queueAgain('failed');
    }
    this.journal.failKillers();
    if (deepens) {
      this.#store.counters.set('skipped:depth', 0);
      this.#queueAgain('cut');
    }
  }

  /** After a fresh start they are the discarded run's, and are handed over this once. */
  takeCheckpoints(): Record<string, Checkpoint> {
    const checkpoints = checkpointsOf(this.file);
    if (this.run.startsOver) this.file.use((database) => database.exec('DELETE FROM checkpoints'));
    return checkpoints;
  }

  inspect(maxFailures: number): CrawlState {
    return { run: this.run, ...stateOf(this.#store, maxFailures) };
  }

  /** Stores everything up to now, in one transaction. */
  commit(checkpoints: Readonly<Record<string, Checkpoint>> = {}, cookies?: CookieJar): void {
    this.#store.write();
    this.file.writeTable('checkpoints', stringified(checkpoints));
    this.file.writeTable('cookies', cookies?.takeChanges() ?? []);
    this.file.commit();
    this.#committedSequence = this.#store.counters.get('sequence') ?? 0;
  }

  /** Whether a request was queued before the last commit, and so would still be after a crash. */
  isCommitted({ sequence }: Rank): boolean {
    return Math.abs(sequence) <= this.#committedSequence;
  }

  /** Closes the file, after a last commit if `commits`. */
  close(commits: boolean, cookies?: CookieJar): void {
    let isCommitted = false;
    try {
      if (!commits || this.file.hasFailed) return;
      this.file.writeTable('crawl', [['isOpen', null]]);
      this.commit({}, cookies);
      isCommitted = true;
    } finally {
      try {
        this.journal.close(isCommitted);
      } finally {
        this.file.close();
      }
    }
  }

  /** Keeps the queue from outgrowing memory. */
  limitMemory(): void {
    const { pending } = this.frontier;
    if (pending.sizeInMemory < this.#resident + MAX_ENTRIES_IN_MEMORY) return;
    this.#store.write();
    pending.unload();
    this.#resident = pending.sizeInMemory;
  }

  #queueAgain(kind: 'cut' | 'failed'): void {
    for (const requests of this.#store.kept(kind)) {
      for (const request of requests) {
        if (kind === 'cut') this.frontier.deepen(request);
        else this.frontier.queue(request, this.#store.getMark(request.key), request.revisit);
      }
      this.limitMemory();
    }
  }
}

function isFinished(file: StateFile, maxPages: number): boolean {
  const counters = file.readTable<number>('counters');
  return !counters.get('left') || (counters.get('pages') ?? 0) >= maxPages;
}

function parsed(file: StateFile, rows: [string, string][]): Record<string, unknown> {
  return file.use(() => Object.fromEntries(rows.map(([name, json]) => [name, JSON.parse(json) as unknown])));
}

function stringified(values: object): [string, string][] {
  return Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)]);
}
