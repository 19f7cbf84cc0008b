import { badValue, checkInteger, checkNumber, checkOptionNames } from '../core/checks.js';
import { StateError, UsageError } from '../core/errors.js';
import type { Request } from '../core/request.js';
import { type DepthRule, MAX_DEPTH } from './depth.js';

/** The options of every built-in scheduler. */
export interface SchedulerOptions {
  /** The deepest level to fetch. Default: no limit. */
  levelLimit?: number;
  /** The depth of a start request. Default: 1. With 0, `levelLimit` is Scrapy's `DEPTH_LIMIT`. */
  startDepth?: number;
  /** Taken from a request's priority for each level: above 0 is breadth first, below 0 depth first. Default: 0. */
  depthPriority?: number;
  /** Breaks ties in priority. Default: `fifo`. */
  order?: 'fifo' | 'lifo';
  /** Requests for which this returns the same text are one page. Default: method, canonical URL and body. */
  fingerprint?: (request: Request) => string;
}

/** The options of a scheduler whose state outlives the process. */
export interface DurableSchedulerOptions extends SchedulerOptions {
  /**
   * What to do with a stored crawl. `resume`, the default, goes on with it. `fresh` discards it. `recrawl` goes on with
   * one that was interrupted and discards one that finished, as a nightly job should.
   */
  start?: 'resume' | 'fresh' | 'recrawl';
  /** Queues the stored crawl's failed requests again. */
  retryFailed?: boolean;
}

const OPTIONS = ['levelLimit', 'startDepth', 'depthPriority', 'order', 'fingerprint'];
export const DURABLE_OPTIONS = ['start', 'retryFailed'];

/** Checks the options, of which `extraNames` are the subclass's own, and fills in the defaults. */
export function ruleOf(options: DurableSchedulerOptions, extraNames: readonly string[]): DepthRule {
  if (typeof options !== 'object' || options === null) throw badValue("a scheduler's options", 'an object', options);
  checkOptionNames('the scheduler', options, [...OPTIONS, ...extraNames]);
  const {
    levelLimit = Infinity,
    startDepth = 1,
    depthPriority = 0,
    order = 'fifo',
    fingerprint,
    start = 'resume',
  } = options;
  checkInteger('startDepth', startDepth, 0, MAX_DEPTH);
  if (levelLimit !== Infinity && checkInteger('levelLimit', levelLimit, 0) < startDepth) {
    throw new UsageError(`levelLimit ${levelLimit} is below startDepth ${startDepth}, so nothing would be fetched`);
  }
  if (order !== 'fifo' && order !== 'lifo') throw badValue('order', 'fifo or lifo', order);
  if (!['resume', 'fresh', 'recrawl'].includes(start)) throw badValue('start', 'resume, fresh or recrawl', start);
  if (fingerprint !== undefined && typeof fingerprint !== 'function')
    throw badValue('fingerprint', 'a function', fingerprint);
  return { levelLimit, startDepth, depthPriority: checkNumber('depthPriority', depthPriority), order };
}

/** The options that a stored crawl is bound to, as JSON holds them. */
export interface StoredOptions extends Omit<DepthRule, 'levelLimit'> {
  levelLimit: number | null;
  fingerprint: 'default' | 'custom';
}

export function storedOptionsOf(rule: DepthRule, { fingerprint }: SchedulerOptions): StoredOptions {
  const levelLimit = rule.levelLimit === Infinity ? null : rule.levelLimit;
  return { ...rule, levelLimit, fingerprint: fingerprint ? 'custom' : 'default' };
}

/** Whether `wanted` raises the stored level limit. Any other difference is refused, since the queue was built on it. */
export function isDeepening(stored: StoredOptions, wanted: StoredOptions, where: string): boolean {
  const deepens = (wanted.levelLimit ?? Infinity) > (stored.levelLimit ?? Infinity);
  const names = ['levelLimit', 'startDepth', 'depthPriority', 'order', 'fingerprint'] as const;
  const changed = names.find((name) => stored[name] !== wanted[name] && !(name === 'levelLimit' && deepens));
  if (!changed) return deepens;
  throw new StateError(
    'OPTIONS_CHANGED',
    `the crawl in ${where} has ${changed} ${stored[changed] ?? 'unset'}, not ${wanted[changed] ?? 'unset'}; ` +
      "only a higher level limit can be resumed: give the same options, or start afresh (--fresh, or start: 'fresh')",
  );
}
