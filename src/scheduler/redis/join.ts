import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { StateError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import type { OpenedCrawl } from '../../core/scheduling.js';
import { type DurableSchedulerOptions, isDeepening, type StoredOptions } from '../options.js';
import { checkpointsIn, type CrawlStore, type Snapshot } from './crawl-store.js';
import { FORMAT } from './keys.js';
import { JOIN, MEMORY_INFO } from './lua/membership.js';

const LOOK_AGAIN_AFTER = 100;

export interface JoinOptions extends Pick<DurableSchedulerOptions, 'start'> {
  worker: string;
  leaseTime: number;
  options: StoredOptions;
  maxPages: number;
  logger: Logger;
}

export interface Joined extends OpenedCrawl {
  stamp: string;
  /** The crawl as this worker found it, if it goes on with that run. */
  found: Snapshot | undefined;
}

type Action = 'resume' | 'upgrade' | 'deepen' | 'start';

/** Decides what to do with the stored crawl, does it, and adds the worker to the crawl. */
export async function join(store: CrawlStore, joining: JoinOptions): Promise<Joined> {
  await checkEviction(store, joining.logger);
  for (let earlier: Snapshot | undefined; ; await sleep(LOOK_AGAIN_AFTER)) {
    const found = await store.snapshot(0);
    let action = actionFor(found, joining, store.where);
    if (found?.workers && action !== 'resume') {
      // A worker that was killed a moment ago still has a lease. Only one that renews it is known to be alive.
      if (!earlier) joining.logger.info(`waiting to see whether the workers of the crawl in ${store.where} are alive`);
      earlier ??= found;
      if ([...found.leases].every(([id, end]) => earlier?.leases.get(id) === end)) continue;
      if (joining.start === 'recrawl') action = actionFor(found, { ...joining, start: 'resume' }, store.where);
      if (action !== 'resume') throw inUse(store, found, action);
    }
    const joined = await enter(store, joining, found, action);
    if (joined) return joined;
  }
}

function actionFor(found: Snapshot | undefined, { start, options, maxPages }: JoinOptions, where: string): Action {
  if (!found || start === 'fresh' || (start === 'recrawl' && isFinished(found, maxPages))) return 'start';
  // A run that was left before its first request binds nobody to its options.
  if (found.workers === 0 && !found.counters.has('sequence')) return 'start';
  if (isDeepening(found.options, options, where)) return 'deepen';
  return found.format < FORMAT ? 'upgrade' : 'resume';
}

/** A run that has had no request yet has only just been started, perhaps by another machine's cron. */
function isFinished({ counters }: Snapshot, maxPages: number): boolean {
  return counters.has('sequence') && (!counters.get('left') || (counters.get('pages') ?? 0) >= maxPages);
}

function inUse(store: CrawlStore, { workers, options }: Snapshot, action: Action): StateError {
  const problem = `the crawl in ${store.where} has ${workers} live worker${workers === 1 ? '' : 's'}`;
  if (action === 'upgrade') return new StateError('STATE_IN_USE', `${problem} of an earlier Silkline; stop them first`);
  return action === 'start'
    ? new StateError('STATE_IN_USE', `${problem}, so it cannot start afresh; stop them first, or join without --fresh`)
    : new StateError(
        'OPTIONS_CHANGED',
        `${problem} with levelLimit ${options.levelLimit}; give the same, or stop them first`,
      );
}

/** Undefined if another worker got there first. */
async function enter(
  store: CrawlStore,
  { worker, leaseTime, options, start }: JoinOptions,
  stored: Snapshot | undefined,
  action: Action,
): Promise<Joined | undefined> {
  const found = action === 'start' ? undefined : stored;
  const id = found?.run.id ?? randomUUID();
  const stamp = found && action === 'resume' ? found.stamp : randomUUID();
  const seen = [stored?.stamp ?? '', stored?.counters.get('sequence') ?? 0];
  const args = [worker, leaseTime, ...seen, action, stamp, JSON.stringify(options), id];
  const reply = await store.run<[] | [startedAt: string, current: string[], old: string[]]>(JOIN, args);
  if (reply.length === 0) return undefined;
  const [startedAt, current, old] = reply;
  const startsOver = stored !== undefined && !found;
  // A worker that joins a new run still has to recognise its file from the last. Such checkpoints name their run.
  const earlier = checkpointsIn(old).filter(
    ([, checkpoint]) => startsOver || (checkpoint as { run?: unknown } | null)?.run,
  );
  return {
    stamp,
    found,
    run: {
      id,
      startedAt: Number(startedAt),
      state: 'shared',
      resumed: found !== undefined,
      startsOver,
      ...(start === 'recrawl' && { recrawl: true }),
    },
    checkpoints: Object.fromEntries([...earlier, ...checkpointsIn(current)]),
  };
}

/** No key of a crawl expires, so only the `allkeys` policies can take one. */
async function checkEviction(store: CrawlStore, logger: Logger): Promise<void> {
  const info = await store.run<string>(MEMORY_INFO, []);
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1];
  if (!policy) {
    const problem = `Redis at ${store.target.shown} denies INFO or hides its maxmemory-policy`;
    return void logger.warn(
      `${problem}, so it may evict a crawl's state unnoticed; make sure that the policy is noeviction`,
    );
  }
  if (!policy.startsWith('allkeys')) return;
  const message = `Redis at ${store.target.shown} has maxmemory-policy ${policy}, which would evict a crawl's state; set it to noeviction`;
  if (!/^maxmemory:0\s/m.test(info)) throw new StateError('REDIS_EVICTS', message);
  logger.warn(`${message} before you set maxmemory`);
}
