import { randomUUID } from 'node:crypto';
import { checkOptionNames } from '../core/checks.js';
import type { Checkpoint, FlushResult, Pipeline } from '../core/contracts.js';
import { RetryLaterError } from '../core/errors.js';
import type { PageRef, ResultItems } from '../core/result-items.js';
import type { Stats } from '../core/stats.js';
import type { Run, Task } from '../core/task.js';
import { SilklineError } from '../base/errors.js';
import { checkRedisName, parseRedisUrl } from '../storage/redis-url.js';
import { RedisAwayError, RedisConnection } from '../storage/redis.js';
import { outputChanged } from './files/output-path.js';
import { toJsonLine } from './json-line.js';
import { APPEND, COUNT, DROP, WITHDRAW } from './redis-scripts.js';
import { Staged } from './staged.js';

/** The latest writes are kept up to this many characters, to be sent again if a failover loses them. */
const KEPT_CHARACTERS = 16 * 2 ** 20;

/** Settings for `RedisPipeline`. */
export interface RedisPipelineOptions {
  /** In any of the forms that `RedisScheduler` takes. */
  url: string;
  /** Items go to `<name>:items`. Default: the Spider's `getUUID()`. */
  name?: string;
}

interface ListCheckpoint {
  run: string;
  list: string;
  /** The size of the run's hash of pages. The list itself proves nothing, since its readers take items out. */
  recorded: number;
  /** The write that comes next. A kill may leave it in the list, ahead of the state. */
  next?: string;
}

interface Write {
  serial: number;
  args: string[];
  characters: number;
}

/** Appends each item to the list `<name>:items` as JSON, as scrapy-redis does. A page's items go in once a run. */
export class RedisPipeline implements Pipeline {
  readonly outputId: string;
  readonly #connection: RedisConnection;
  readonly #name: string | undefined;
  readonly #lines = new Staged<string>();
  #list = '';
  #task!: Task;
  #run!: Run;
  #writer = '';
  /** The last is the latest that Redis is known to have had. */
  #kept: Write[] = [];

  constructor(options: RedisPipelineOptions) {
    this.#connection = new RedisConnection(parseRedisUrl(options?.url));
    checkOptionNames('RedisPipeline', options, ['url', 'name']);
    this.#name = options.name === undefined ? undefined : checkRedisName(options.name);
    this.outputId = `${this.#name ? `list ${this.#name}:items` : 'the list of items'} of ${this.#connection.target.shown}`;
  }

  async recognizes(checkpoint: Checkpoint): Promise<boolean> {
    const { run, list, recorded } = (checkpoint ?? {}) as Partial<ListCheckpoint>;
    if (!recorded || !run || !list || (this.#name && list !== `${this.#name}:items`)) return false;
    const found = await this.#recorded(run, list).catch(() => 0);
    this.#connection.close();
    return found > 0;
  }

  async open(task: Task, checkpoint?: Checkpoint): Promise<void> {
    this.#list = `${checkRedisName(this.#name ?? task.getUUID())}:items`;
    this.#task = task;
    this.#run = task.getRun();
    this.#writer = `writer:${randomUUID()}`;
    this.#kept = [];
    const { run: earlier, recorded = 0, next } = (checkpoint ?? {}) as Partial<ListCheckpoint>;
    if (earlier === this.#run.id && (await this.#recorded(earlier)) < recorded) {
      this.#connection.close();
      throw outputChanged(
        `Redis at ${this.#connection.target.shown} has lost items that it had taken into ${this.#list}`,
      );
    }
    await this.#append([]);
    if (next && this.#run.state === 'file') await this.#connection.run(WITHDRAW, this.#keysOf(this.#run.id), [next]);
    if (earlier && earlier !== this.#run.id) await this.#connection.run(DROP, this.#keysOf(earlier), []);
  }

  process(resultItems: ResultItems): void {
    this.#lines.add(resultItems.page, toJsonLine(resultItems.getAll()));
  }

  async flush(pages: readonly PageRef[], isLast = false): Promise<FlushResult> {
    const args = pages.flatMap((page) => {
      const lines = this.#lines.of(page);
      // Only a stored crawl replays a page. In memory, one that comes again was asked for again.
      return lines.length === 0 ? [] : [this.#run.state === 'memory' ? '' : shortKeyOf(page.key), lines.join('\n')];
    });
    if (args.length > 0 || isLast) await this.#append(args).catch(throwForRetry);
    if (this.#run.state === 'memory') return {};
    const { id: run } = this.#run;
    const recorded = await this.#recorded(run).catch(throwForRetry);
    const next = `${this.#writer} ${this.#nextSerial}`;
    return { checkpoint: { run, list: this.#list, recorded, next } satisfies ListCheckpoint };
  }

  async finish({ closeReason }: Stats): Promise<void> {
    if (closeReason !== 'finished') return;
    const pages = this.#task.orphanedPages.map(shortKeyOf);
    await this.#connection.run(WITHDRAW, this.#keysOf(this.#run.id), pages).catch(throwForRetry);
  }

  async close(): Promise<void> {
    try {
      // A run in memory cannot be resumed, so nobody will ask again what it wrote.
      if (this.#run.state === 'memory') await this.#connection.run(DROP, this.#keysOf(this.#run.id), []);
    } finally {
      this.#kept = [];
      this.#connection.close();
    }
  }

  /** The list's whole key is the hash tag, which puts all in one slot of a Cluster. */
  #keysOf(runId: string, list = this.#list): string[] {
    return [list, `silkline:{${list}}:pages:${runId}`, `silkline:{${list}}:latest:${runId}`];
  }

  get #nextSerial(): number {
    return (this.#kept.at(-1)?.serial ?? 0) + 1;
  }

  #recorded(runId: string, list?: string): Promise<number> {
    return this.#connection.run<number>(COUNT, this.#keysOf(runId, list), []);
  }

  async #append(args: string[]): Promise<void> {
    const kept = this.#kept;
    const serial = this.#nextSerial;
    const write = { serial, args, characters: args.reduce((sum, text) => sum + text.length, 100) };
    for (let latest = serial - 1; latest < serial;) {
      const next = latest === serial - 1 ? write : kept.find((old) => old.serial === latest + 1);
      if (!next) {
        const problem = `Redis at ${this.#connection.target.shown} has lost items that it had taken into ${this.#list}`;
        throw new SilklineError('ITEMS_LOST', `${problem}; see to its persistence, and start the crawl afresh`);
      }
      const keys = this.#keysOf(this.#run.id);
      latest = await this.#connection.run<number>(APPEND, keys, [this.#writer, next.serial, ...next.args]);
    }
    kept.push(write);
    let characters = kept.reduce((sum, old) => sum + old.characters, 0);
    while (kept.length > 1 && characters > KEPT_CHARACTERS) characters -= (kept.shift() as Write).characters;
  }
}

function shortKeyOf(key: string): string {
  return Buffer.from(key, 'hex').toString('base64');
}

function throwForRetry(cause: unknown): never {
  throw cause instanceof RedisAwayError ? new RetryLaterError(cause.message, { cause }) : cause;
}
