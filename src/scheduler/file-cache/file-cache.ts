import { StateError } from '../../core/errors.js';
import type { Checkpoint } from '../../core/contracts.js';
import type { CookieJar } from '../../core/web/cookie-jar.js';
import type { CrawlState } from '../../core/scheduling.js';
import { newRun, type Run } from '../../core/task.js';
import { Frontier } from '../frontier.js';
import { type DurableSchedulerOptions, isDeepening, type StoredOptions } from '../options.js';
import { NO_LIMITS } from '../queue-scheduler.js';
import { FileLedger } from './file-ledger.js';
import { StateFile } from './state-file.js';

/** Past this many queued requests in memory, they are left to the file and read back as their turn comes. */
const MAX_ENTRIES_IN_MEMORY = 20_000;

/** What the `crawl` table says of the crawl as a whole. */
export interface Header {
  name: string;
  run: Pick<Run, 'id' | 'startedAt'>;
  options: StoredOptions;
}

export function headerOf(file: StateFile): Header | undefined {
  const rows = [...file.readTable<string>('crawl')];
  return rows.length === 0 ? undefined : (parsed(file, rows) as unknown as Header);
}

export interface Opening extends Pick<DurableSchedulerOptions, 'start' | 'retryFailed'> {
  /** Empty if it is not known. */
  name: string;
  options: StoredOptions;
  maxPages: number;
}

/** An open file cache. What opening changes (a fresh start, a higher limit, retries) is stored by the first commit. */
export class FileCache {
  readonly run: Run;
  readonly frontier: Frontier;
  readonly #ledger: FileLedger;
  /** Entries that cannot be unloaded, as of the last try: those that are out or delayed. */
  #resident = 0;

  static open(directory: string, opening: Opening): FileCache {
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
    { name, options, start, retryFailed, maxPages }: Opening,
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
      file.use((database) => database.exec('DELETE FROM requests; DELETE FROM counters; DELETE FROM cookies'));
    this.run = { ...newRun('file'), ...resumed?.run, resumed: resumed !== undefined, startsOver };
    const header: Header = {
      name: name || (resumed?.name ?? ''),
      run: { id: this.run.id, startedAt: this.run.startedAt },
      options,
    };
    file.writeTable('crawl', stringified(header));

    this.#ledger = new FileLedger(file);
    this.frontier = new Frontier({ ...options, levelLimit: options.levelLimit ?? Infinity }, this.#ledger, NO_LIMITS);
    for (const [host, rank] of this.#ledger.queueHeads()) this.frontier.backlog.hosts.setStored(host, rank);
    if (retryFailed) this.#queueAgain('failed');
    if (deepens) {
      this.#ledger.counters.set('skipped:depth', 0);
      this.#queueAgain('cut');
    }
  }

  /** After a fresh start they are the discarded run's, and are handed over this once. */
  takeCheckpoints(): Record<string, Checkpoint> {
    const checkpoints = parsed(this.file, [...this.file.readTable<string>('checkpoints')]);
    if (this.run.startsOver) this.file.use((database) => database.exec('DELETE FROM checkpoints'));
    return checkpoints;
  }

  inspect(maxFailures: number): CrawlState {
    return { run: this.run, counters: new Map(this.#ledger.counters), failures: this.#ledger.failures(maxFailures) };
  }

  /** Stores everything up to now, in one transaction. */
  commit(checkpoints: Readonly<Record<string, Checkpoint>> = {}, cookies?: CookieJar): void {
    this.#ledger.write();
    this.file.writeTable('checkpoints', stringified(checkpoints));
    this.file.writeTable('cookies', cookies?.takeChanges() ?? []);
    this.file.commit();
  }

  /** Keeps the queue from outgrowing memory. */
  limitMemory(): void {
    const { backlog } = this.frontier;
    if (backlog.sizeInMemory < this.#resident + MAX_ENTRIES_IN_MEMORY) return;
    this.#ledger.write();
    backlog.unload();
    this.#resident = backlog.sizeInMemory;
  }

  #queueAgain(kind: 'cut' | 'failed'): void {
    for (const requests of this.#ledger.kept(kind)) {
      for (const request of requests) {
        this.frontier.queue(request, this.#ledger.getMark(request.key), kind === 'cut' || request.revisit);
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
