import { having } from '../../core/checks.js';
import type { Downloader, MaybePromise, Middleware } from '../../core/contracts.js';
import { BlockedError, failureIn, FatalError, PageError, RetryLaterError, SkipError } from '../../core/errors.js';
import { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import type { HostPaces } from './host-paces.js';
import { fetchAside } from './side-requests.js';

/** The middleware of a crawl, outermost first. */
export interface MiddlewareLists {
  /** Those that decide whether and when a request goes. */
  gates: readonly Middleware[];
  /** Those that say who is asking. Every side request passes them. */
  identity: readonly Middleware[];
  /** The user's. */
  custom: readonly Middleware[];
}

export interface ChainParts {
  task: Task;
  paces: HostPaces;
  middleware: MiddlewareLists;
  downloaderFor: (request: Request) => Downloader;
  /** Called with each page that a downloader gives for a queued request, and the milliseconds that it took. */
  onDownload: (page: Page, took: number) => void;
}

interface Layer {
  middleware: Middleware;
  /** Its `fetch` passes the layers inside this one. */
  task: Task;
}

/** One request's way through the chain. */
export class Attempt {
  /** Whether the request got as far as a downloader. */
  reachedDownloader = false;
  /** What the last download gave. */
  downloaded: Page | undefined;
  /** The answers that were passed outwards by those who want to hear if one is refused, innermost first. */
  readonly passedOn: { position: number; by: Middleware | Downloader; page: Page }[] = [];

  /** Tells those inside `position` that their answers were refused. By default that is everyone. */
  async discard(error: unknown, position = -1): Promise<void> {
    for (const passed of this.passedOn.filter((passed) => passed.position > position)) {
      this.passedOn.splice(this.passedOn.indexOf(passed), 1);
      const hasOtherRoute = (await passed.by.discard?.(passed.page, error)) === true;
      if (hasOtherRoute && error instanceof BlockedError) error.hasOtherRoute = true;
    }
  }
}

/** Takes requests through the middleware to a downloader. */
export class Chain {
  readonly #layers: Layer[];
  readonly #downloaderTask: Task;
  readonly #opened: Middleware[] = [];

  constructor(private readonly parts: ChainParts) {
    const { gates, identity, custom } = parts.middleware;
    const layersOf = (list: readonly Middleware[]): Layer[] =>
      list.map((middleware) => ({ middleware, task: parts.task.fork() }));
    const always = layersOf(identity);
    this.#layers = [...layersOf(gates), ...always, ...layersOf(custom)];
    for (const [position, { task }] of this.#layers.entries()) {
      const inside = this.#layers.slice(position + 1);
      this.#connect(task, position < gates.length + always.length ? inside : [...always, ...inside]);
    }
    this.#connect(parts.task, this.#layers.slice(gates.length));
    this.#downloaderTask = this.#connect(parts.task.fork(), always);
  }

  /** Innermost first, so that a middleware may fetch through the others as it opens. */
  async open(): Promise<void> {
    for (const { middleware, task } of this.#layers.toReversed()) {
      await middleware.open?.(task);
      this.#opened.unshift(middleware);
    }
  }

  /** A step that closes each opened middleware. */
  closers(): (() => MaybePromise<unknown>)[] {
    return this.#opened.map((middleware) => () => middleware.close?.());
  }

  /** The answer to a request, whatever its status. Rejects with what a middleware or the downloader threw. */
  send(request: Request, attempt: Attempt, layers = this.#layers): Promise<Page> {
    // A redirect may have led to a route.
    if (request.data.redirects) this.parts.task.markRoute(request);
    const mayChange = this.parts.middleware.custom.length > 0;
    const given = request.transfer?.isSide ? request.transfer : undefined;
    request.transfer = undefined;
    request.transfer = { ...given, queued: mayChange ? request.clone() : request };
    return this.#pass(request, attempt, layers, 0);
  }

  async #pass(request: Request, attempt: Attempt, layers: readonly Layer[], position: number): Promise<Page> {
    if (position === layers.length) return this.#download(request, attempt);
    const { middleware, task } = layers[position];
    const next = (changed: Request): Promise<Page> => {
      having(changed, "the argument of a middleware's next", 'getUrl').transfer ??= request.transfer;
      return this.#pass(changed, attempt, layers, position + 1);
    };
    try {
      const page = checkPage(await middleware.intercept(request, next, task), 'middleware', request);
      if (middleware.discard) attempt.passedOn.push({ position, by: middleware, page });
      return page;
    } catch (error) {
      if (!(error instanceof SkipError || error instanceof FatalError)) await attempt.discard(error, position);
      throw error;
    }
  }

  async #download(request: Request, attempt: Attempt): Promise<Page> {
    const startedAt = performance.now();
    attempt.reachedDownloader = true;
    try {
      const downloader = this.parts.downloaderFor(request);
      // A crawl may have been begun with the browser and resumed without it.
      const sent =
        request.data.routed && downloader.renderingOf?.(request) === undefined ? request.withoutRoute() : request;
      const page = checkPage(await downloader.download(sent, this.#downloaderTask), 'downloader', request);
      if (downloader.discard) attempt.passedOn.push({ position: Infinity, by: downloader, page });
      if (!request.transfer?.isSide) this.parts.onDownload(page, performance.now() - startedAt);
      return (attempt.downloaded = page);
    } catch (error) {
      const decides = error instanceof SkipError || error instanceof RetryLaterError || error instanceof FatalError;
      throw decides ? error : failureIn('downloader', request.address.href, error);
    }
  }

  #connect(task: Task, layers: Layer[]): Task {
    return task.connect({
      fetch: (request) => fetchAside(request, task, (hop) => this.send(hop, new Attempt(), layers)),
      delayHost: (host, pace) => this.parts.paces.ask(task, host, pace),
    });
  }
}

function checkPage(page: unknown, role: 'middleware' | 'downloader', request: Request): Page {
  if (page instanceof Page) return page;
  throw new PageError(`${role.toUpperCase()}_FAILED`, request.address.href, `the ${role} returned no Page`);
}
