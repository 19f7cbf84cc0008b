import { hash } from 'node:crypto';
import type * as IoRedis from 'ioredis';
import { StateError } from '../core/errors.js';
import { messageOf } from '../base/errors.js';
import type { RedisTarget } from './redis-url.js';
import { onFirstUse } from '../base/on-first-use.js';

const ioredis = onFirstUse<typeof IoRedis>('ioredis');

const CONNECT_TIMEOUT = 5000;
const REPLY_TIMEOUT = 10_000;
/** Refusals that time or an operator may cure. Anything that is no reply at all may pass too. */
const TEMPORARY_ERRORS =
  /\b(?:LOADING|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|BUSY|NOREPLICAS|MISCONF|OOM)\b|max number of clients/;

/** A Lua script, which Redis caches under its SHA-1. */
export class RedisScript {
  #sha: string | undefined;

  constructor(readonly source: string) {}

  get sha(): string {
    return (this.#sha ??= hash('sha1', this.source));
  }
}

/** Redis did not answer, or cannot serve for now. The script may or may not have run. */
export class RedisAwayError extends StateError {
  constructor(message: string, options?: ErrorOptions) {
    super('REDIS_AWAY', message, options);
  }
}

type Client = IoRedis.Redis | IoRedis.Cluster;

/**
 * Runs scripts on a standalone, Sentinel or Cluster Redis. Nothing is resent behind the caller's back: after a failure
 * the client is thrown away, and the next call finds the master anew.
 */
export class RedisConnection {
  #link: { client: Client; ready: Promise<void> } | undefined;

  constructor(readonly target: RedisTarget) {}

  async run<Result>(script: RedisScript, keys: readonly string[], args: readonly (string | number)[]): Promise<Result> {
    const link = (this.#link ??= connect(this.target));
    const { client } = link;
    const rest = [keys.length, ...keys, ...args];
    try {
      await link.ready;
      const reply = client.call('evalsha', [script.sha, ...rest]).catch((error: unknown) => {
        if (!messageOf(error).startsWith('NOSCRIPT')) throw error;
        return client.call('eval', [script.source, ...rest]);
      });
      return (await within(REPLY_TIMEOUT, reply)) as Result;
    } catch (error) {
      if (this.#link === link) this.close();
      throw this.#explain(error);
    }
  }

  /** The connection may be used again afterwards. */
  close(): void {
    this.#link?.client.disconnect();
    this.#link = undefined;
  }

  #explain(error: unknown): StateError {
    const { shown, nodes } = this.target;
    const problem = messageOf(error).replace(/\.$/, '');
    // ioredis hangs the command's arguments on its errors, and those are passwords, cookies and requests.
    const options = { cause: new Error(problem) };
    const refusal = (advice: string): StateError =>
      new StateError('REDIS_REFUSED', `Redis at ${shown} refused: ${problem}${advice}`, options);
    if (/\b(?:NOAUTH|WRONGPASS)\b/.test(problem)) return refusal('; check the user and password in the URL');
    if (problem.startsWith('MOVED') && !nodes)
      return refusal('; it is a Cluster, so start the URL with redis+cluster://');
    if (isReply(error) && !TEMPORARY_ERRORS.test(problem)) return refusal('');
    return new RedisAwayError(`cannot use Redis at ${shown}: ${problem}`, options);
  }
}

function isReply(error: unknown): boolean {
  return error instanceof Error && error.name === 'ReplyError';
}

function connect({ options, nodes }: Omit<RedisTarget, 'shown'>): { client: Client; ready: Promise<void> } {
  const { Redis, Cluster } = ioredis();
  const never = (): null => null;
  const common = { ...options, protocol: 2 as const, disableClientInfo: true, disconnectTimeout: 0 };
  const client: Client = nodes
    ? new Cluster(nodes, {
        redisOptions: common,
        lazyConnect: true,
        clusterRetryStrategy: never,
        // Certificates name hosts, not addresses.
        dnsLookup: (host, done): void => done(null, host),
      })
    : new Redis({
        ...common,
        lazyConnect: true,
        retryStrategy: never,
        sentinelRetryStrategy: never,
        sentinelCommandTimeout: 1000,
        connectTimeout: options.sentinels ? 1000 : CONNECT_TIMEOUT,
      });
  // `connect` only says that the connection closed. The reason comes as an event, as does a database that is not there.
  let reason: Error | undefined;

  client.on('error', (error: Error) => (reason ??= error));
  const ready = within(CONNECT_TIMEOUT, client.connect()).then(
    () => (!nodes && isReply(reason) ? Promise.reject(reason) : undefined),
    (error: unknown) => failToConnect({ options, nodes }, reason ?? error),
  );
  return { client, ready };
}

/** Cluster and Sentinel clients keep to themselves why a server would not have them, so a plain client asks one. */
async function failToConnect({ options, nodes }: Omit<RedisTarget, 'shown'>, error: unknown): Promise<never> {
  const { tls, sentinels, sentinelUsername: username, sentinelPassword: password } = options;
  const node = sentinels ? { username, password, tls, ...sentinels[0] } : nodes && { ...options, ...nodes[0] };
  if (!node || isReply(error)) throw error;
  const { client, ready } = connect({ options: node });
  const refusal: unknown = await ready.catch((cause: unknown) => cause);
  client.disconnect();
  // One sentinel that is down says nothing of the others, so both errors are shown.
  if (sentinels && refusal && !isReply(refusal)) throw new Error(`${messageOf(error)} (${messageOf(refusal)})`);
  throw refusal ?? error;
}

/** The time is spent in two halves, so that an answer which came while the event loop was blocked is still read. */
function within<T>(timeout: number, answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new Error(`no answer in ${timeout / 1000} s`));
    let timer = setTimeout(() => (timer = setTimeout(giveUp, timeout / 2)), timeout / 2);
    void answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
