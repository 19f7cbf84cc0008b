import { now } from '../base/clock.js';
import type { Middleware, Next } from '../core/contracts.js';
import { FatalError, PageError, RetryLaterError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import { Request } from '../core/request.js';
import type { Task } from '../core/task.js';
import { byHost } from './by-host.js';

const NO_ANSWER = new Set(['TIMEOUT', 'CONNECTION_REFUSED', 'CONNECTION_RESET', 'CONNECTION_FAILED', 'DNS_FAILED']);
/** Fewer pages in a row without an answer may be at fault themselves. */
const TELLING_RUN = 3;
const SHORTEST_PAUSE = 100;
const LONGEST_PAUSE = 5000;
/** How long the pages of a host that was given up fail at once, before it is probed again. */
const GIVEN_UP_FOR = 60_000;
/** How many other hosts are asked whether the network is there at all. */
const WITNESSES = 3;

interface Host {
  /** The latest GET that it answered. */
  answered: Request;
  /** The pages that it has left unanswered since its last answer. */
  unanswered: Set<string>;
  probe?: Promise<PageError | undefined>;
  outage?: { since: number; cause: PageError; givenUpUntil: number };
}

/** Waits for a host that has stopped answering, with one probe in place of every page's retries, and then gives it up. */
export class HostOutageMiddleware implements Middleware {
  readonly #hosts = byHost<Host>();

  constructor(private readonly outageWait: number) {}

  async intercept(request: Request, next: Next, task: Task): Promise<Page> {
    const name = request.address.origin.host;
    const isPage = !request.transfer?.isSide;
    const known = this.#hosts.get(name);
    if (known?.outage && isPage) await this.#awaitReturn(known, request, task);
    try {
      const page = await next(request);
      if (page.init.received !== null) this.#noteAnswer(name, request);
      return page;
    } catch (error) {
      if (!known || !isPage || !isUnanswered(error) || known.unanswered.add(request.key).size < TELLING_RUN)
        throw error;
      if (!known.outage) await this.#probe(known, task);
      if (known.outage && (request.isIdempotent() || error.unsent)) throw waiting(name);
      throw error;
    }
  }

  #noteAnswer(name: string, request: Request): void {
    const host = this.#hosts.get(name);
    if (host?.unanswered.size) host.unanswered.clear();
    if (request.getMethod() !== 'GET') return;
    if (host) host.answered = request;
    else this.#hosts.set(name, { answered: request, unanswered: new Set() });
  }

  /** Resolves if the host is back. */
  async #awaitReturn(host: Host, request: Request, task: Task): Promise<void> {
    const name = request.address.origin.host;
    if (host.outage && host.outage.givenUpUntil < now()) await this.#probe(host, task);
    const { outage } = host;
    if (!outage) return;
    const silence = `${name} has not answered for ${Math.round((now() - outage.since) / 1000)} s (${outage.cause.problem})`;
    if (outage.givenUpUntil < now()) {
      if (now() - outage.since < this.outageWait) throw waiting(name);
      if (!(await this.#isAnyAlive(task))) {
        const message = `${silence}, and no other host does; its pages stay queued. spider.setOutageWait or --outage-wait waits longer`;
        throw new FatalError('HOST_DOWN', message, { cause: outage.cause });
      }
      outage.givenUpUntil = now() + GIVEN_UP_FOR;
      task.delayHost(name, { concurrency: Infinity });
    }
    throw new PageError('HOST_DOWN', request.address.href, silence, { cause: outage.cause });
  }

  /** Asks for a URL that has answered before, and begins or ends the host's outage by the result. */
  async #probe(host: Host, task: Task): Promise<void> {
    const name = host.answered.address.origin.host;
    const cause = await (host.probe ??= silenceOf(host.answered, task).finally(() => (host.probe = undefined)));
    if (!cause) {
      host.outage = undefined;
      host.unanswered.clear();
      return task.delayHost(name, { concurrency: Infinity });
    }
    if (!host.outage) {
      const message = `${name} has stopped answering; waiting up to ${this.outageWait / 1000} s for it`;
      task.getLogger().warn(message, { host: name, code: cause.code });
    }
    const { since } = (host.outage ??= { since: now(), cause, givenUpUntil: 0 });
    const age = now() - since;
    const pause = Math.min(Math.max(age / 2, SHORTEST_PAUSE), LONGEST_PAUSE, this.outageWait - age);
    task.delayHost(name, { concurrency: 1, pause });
  }

  async #isAnyAlive(task: Task): Promise<boolean> {
    const witnesses = [...this.#hosts.values()].filter(({ outage }) => !outage).slice(0, WITNESSES);
    const silences = await Promise.all(witnesses.map(({ answered }) => silenceOf(answered, task)));
    return silences.includes(undefined);
  }
}

/** Why a URL gets no answer; undefined if it gets any. */
async function silenceOf(
  { address, data: { downloader, startedPrivate } }: Request,
  task: Task,
): Promise<PageError | undefined> {
  const probe = new Request({ url: address.href, extras: {}, binary: true, downloader, startedPrivate });
  probe.transfer = { maxRedirects: 0 };
  return task.fetch(probe).then(
    () => undefined,
    (error: unknown) => (isUnanswered(error) ? error : undefined),
  );
}

function isUnanswered(error: unknown): error is PageError {
  return error instanceof PageError && NO_ANSWER.has(error.code);
}

function waiting(host: string): RetryLaterError {
  return new RetryLaterError(`${host} has stopped answering`, { delay: 0, spendsRetry: false });
}
