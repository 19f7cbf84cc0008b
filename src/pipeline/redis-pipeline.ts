import { randomUUID } from 'node:crypto';
import { checkOptionNames } from '../core/checks.js';
import type { Checkpoint, FlushResult, Pipeline } from '../core/contracts.js';
import { RetryLaterError } from '../core/errors.js';
import type { PageRef, ResultItems } from '../core/result-items.js';
import type { Run, Task } from '../core/task.js';
import { SilklineError } from '../base/errors.js';
import { checkRedisName, parseRedisUrl } from '../storage/redis-url.js';
import { RedisAwayError, RedisConnection, RedisScript } from '../storage/redis.js';
import { outputChanged } from './files/output-path.js';
import { toJsonLine } from './json-line.js';
import { Staged } from './staged.js';

/** The latest writes are kept up to this many characters, to be sent again if a failover loses them. */
const KEPT_CHARACTERS = 16 * 2 ** 20;

/**
 * KEYS: the list, and a hash of the pages in it and of each writer's latest serial number. ARGV: a writer, a serial
 * number, and for each page its key and its lines. Writes only if no earlier write is missing; returns the latest number.
 */
const APPEND = new RedisScript(/* lua */ `
local writer, serial = ARGV[1], tonumber(ARGV[2])
local kind = redis.call('TYPE', KEYS[1]).ok
if kind ~= 'none' and kind ~= 'list' then return redis.error_reply('WRONGTYPE ' .. KEYS[1] .. ' is not a list') end
local latest = tonumber(redis.call('HGET', KEYS[2], writer) or 0)
if latest ~= serial - 1 then return latest end
redis.call('HSET', KEYS[2], writer, serial)
for i = 3, #ARGV, 2 do
  if ARGV[i] == '' or redis.call('HSETNX', KEYS[2], ARGV[i], 1) == 1 then
    for line in ARGV[i + 1]:gmatch('[^\\n]+') do redis.call('RPUSH', KEYS[1], line) end
  end
end
return serial
`);
const COUNT = new RedisScript(`return redis.call('HLEN', KEYS[1])`);
const DROP = new RedisScript(`return redis.call('UNLINK', KEYS[1])`);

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
    this.#run = task.getRun();
    this.#writer = `writer:${randomUUID()}`;
    this.#kept = [];
    const { run: earlier, recorded = 0 } = (checkpoint ?? {}) as Partial<ListCheckpoint>;
    if (earlier === this.#run.id && (await this.#recorded(earlier)) < recorded) {
      this.#connection.close();
      throw outputChanged(
        `Redis at ${this.#connection.target.shown} has lost items that it had taken into ${this.#list}`,
      );
    }
    await this.#append([]);
    if (earlier && earlier !== this.#run.id) await this.#connection.run(DROP, [this.#pagesKey(earlier)], []);
  }

  process(resultItems: ResultItems): void {
    this.#lines.add(resultItems.page, toJsonLine(resultItems.getAll()));
  }

  async flush(pages: readonly PageRef[], isLast = false): Promise<FlushResult> {
    // Only a stored crawl replays a page. In memory, one that comes again was asked for again.
    const keyOf = ({ key }: PageRef): string =>
      this.#run.state === 'memory' ? '' : Buffer.from(key, 'hex').toString('base64');
    const args = pages.flatMap((page) => {
      const lines = this.#lines.of(page);
      return lines.length === 0 ? [] : [keyOf(page), lines.join('\n')];
    });
    try {
      if (args.length > 0 || isLast) await this.#append(args);
      if (this.#run.state === 'memory') return {};
      const { id: run } = this.#run;
      return { checkpoint: { run, list: this.#list, recorded: await this.#recorded(run) } satisfies ListCheckpoint };
    } catch (cause) {
      throw cause instanceof RedisAwayError ? new RetryLaterError(cause.message, { cause }) : cause;
    }
  }

  async close(): Promise<void> {
    try {
      // A run in memory cannot be resumed, so nobody will ask again what it wrote.
      if (this.#run.state === 'memory') await this.#connection.run(DROP, [this.#pagesKey(this.#run.id)], []);
    } finally {
      this.#kept = [];
      this.#connection.close();
    }
  }

  /** The list's whole key is the hash tag, which puts both in one slot of a Cluster. */
  #pagesKey(runId: string, list = this.#list): string {
    return `silkline:{${list}}:pages:${runId}`;
  }

  #recorded(runId: string, list?: string): Promise<number> {
    return this.#connection.run<number>(COUNT, [this.#pagesKey(runId, list)], []);
  }

  async #append(args: string[]): Promise<void> {
    const kept = this.#kept;
    const serial = (kept.at(-1)?.serial ?? 0) + 1;
    const write = { serial, args, characters: args.reduce((sum, text) => sum + text.length, 100) };
    for (let latest = serial - 1; latest < serial;) {
      const next = latest === serial - 1 ? write : kept.find((old) => old.serial === latest + 1);
      if (!next) {
        const problem = `Redis at ${this.#connection.target.shown} has lost items that it had taken into ${this.#list}`;
        throw new SilklineError('ITEMS_LOST', `${problem}; see to its persistence, and start the crawl afresh`);
      }
      const keys = [this.#list, this.#pagesKey(this.#run.id)];
      latest = await this.#connection.run<number>(APPEND, keys, [this.#writer, next.serial, ...next.args]);
    }
    kept.push(write);
    let characters = kept.reduce((sum, old) => sum + old.characters, 0);
    while (kept.length > 1 && characters > KEPT_CHARACTERS) characters -= (kept.shift() as Write).characters;
  }
}
