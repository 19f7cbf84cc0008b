import { randomUUID } from 'node:crypto';
import { routeIn } from '../base/plain-url.js';
import { CookieJar } from './web/cookie-jar.js';
import { createLogger, type Logger } from './logger.js';
import { UsageError } from './errors.js';
import type { Page } from './page.js';
import { Request } from './request.js';
import type { ResultItems } from './result-items.js';
import type { Pace } from './scheduling.js';
import { Site } from './site.js';

/** One pass over a site. It spans every restart and every worker, until the state is started afresh. */
export interface Run {
  /** Unique to the run, and the same in each of its processes. */
  id: string;
  /** Milliseconds since the epoch. */
  startedAt: number;
  /** Where the state lives: in this process, in a file cache, or in a store that other workers share. */
  state: 'memory' | 'file' | 'shared';
  /** Whether an earlier process had begun this run. */
  resumed: boolean;
  /** Whether this run replaces an earlier one. Checkpoints are then the old run's, and only identify its outputs. */
  startsOver: boolean;
  /** Whether this process was given `start: 'recrawl'`, so that the last run's files stay until this one can replace them. */
  recrawl?: boolean;
}

/** A run that begins now. */
export function newRun(state: Run['state']): Run {
  return { id: randomUUID(), startedAt: Date.now(), state, resumed: false, startsOver: false };
}

/** What a check-only fetch found. */
export interface PageCheck {
  /**
   * `read`: the processor has seen the page. `missing`: it answered 404 or 410. `moved`: it redirects for good.
   * `offsite`: it is out of the crawl's scope, and was not fetched. `unknown`: anything else, such as a failure.
   */
  result: 'read' | 'missing' | 'moved' | 'offsite' | 'unknown';
  /** What the processor made of the page, or of the one that it has moved to. No pipeline has seen them. */
  items: ResultItems[];
}

/** What a running crawl does for a component. */
export interface TaskServices {
  fetch(request: Request): Promise<Page>;
  delayHost(host: string, pace: Pace): void;
}

/** Answers `task.robotsAllow` for the task that asks. */
type RobotsChecker = (request: Request, asker: Task) => Promise<boolean>;

interface SharedByTasks {
  site: Site;
  uuid: string;
  logger: Logger;
  cookies: CookieJar;
  run: Run;
  carriesLogin?: boolean;
  checkPages?: Task['checkPages'];
  robotsAllow?: RobotsChecker;
  isRendered?: (request: Request) => boolean;
}

/** What every component is told about the crawl that calls it. Build one by hand to test a component alone. */
export class Task {
  #shared: SharedByTasks;
  #services: TaskServices | undefined;
  /** @internal For a pipeline's `finish`: the scheduler's `orphanedPages`, whose rows the statistics do not count. */
  orphanedPages: readonly string[] = [];

  constructor({
    site = Site.me(),
    uuid = '',
    logger = createLogger(),
  }: { site?: Site; uuid?: string; logger?: Logger } = {}) {
    this.#shared = { site, uuid, logger, cookies: new CookieJar(), run: newRun('memory') };
  }

  /**
   * Makes a side request, such as a login, and resolves to its answer whatever the status. The request has the Site's
   * headers and the jar's cookies, follows redirects, and passes the middleware inside the caller. It is never queued
   * or retried, and takes no thread and no slot of its host.
   */
  async fetch(request: Request | string): Promise<Page> {
    if (!this.#services) throw new UsageError('task.fetch needs a running crawl');
    return this.#services.fetch(request instanceof Request ? request : new Request(request));
  }

  /** Asks for room on a host: its name, with any port that is not the default. The strictest of all that is asked holds. */
  delayHost(host: string, pace: Pace): void {
    this.#services?.delayHost(host, pace);
  }

  /**
   * For a pipeline's `finish`: fetches and processes pages for a check only. They pass all of the middleware and keep
   * each host's pace, but give no items to the pipelines, follow no links and are not counted in the statistics.
   * Resolves to a result for each request, or to undefined if the crawl was stopped first.
   */
  async checkPages(requests: readonly Request[]): Promise<PageCheck[] | undefined> {
    return this.#shared.checkPages?.(requests) ?? requests.map(() => ({ result: 'unknown', items: [] }));
  }

  /** @internal Called by the crawl once its queue has drained. */
  setPageChecker(checkPages: Task['checkPages']): void {
    this.#shared.checkPages = checkPages;
  }

  /**
   * Whether robots.txt allows a request that a downloader makes on its own, as for a page's frame. The crawl's copy of
   * the file is used, or fetched once. Always true if the Site does not obey robots.txt.
   */
  async robotsAllow(request: Request): Promise<boolean> {
    return this.#shared.robotsAllow?.(request, this) ?? true;
  }

  /** @internal Called by the middleware that obeys robots.txt, as it opens. */
  setRobotsChecker(robotsAllow: RobotsChecker): void {
    this.#shared.robotsAllow = robotsAllow;
  }

  /**
   * Makes a request's `#/` or `#!` route a page of its own if a browser will open it. The crawl does so before each push.
   * @internal
   */
  markRoute(request: Request): Request {
    if (routeIn(request.data.url) && this.#shared.isRendered?.(request)) request.data.routed = true;
    else if (request.data.routed) delete request.data.routed;
    return request;
  }

  /**
   * Called by a crawl in which routes are pages, with the test of whether a browser will open a request.
   * @internal
   */
  setRenderingTest(isRendered: (request: Request) => boolean): void {
    this.#shared.isRendered = isRendered;
  }

  /** The crawl's name: `spider.setUUID`, else the Site's domain, else the first start URL's host. */
  getUUID(): string {
    return this.#shared.uuid;
  }

  /** The processor's Site, or a default one. */
  getSite(): Site {
    return this.#shared.site;
  }

  /** The crawl's logger, so that a component's messages follow its level and format. */
  getLogger(): Logger {
    return this.#shared.logger;
  }

  /** The cookie jar. A file cache or Redis stores it with the crawl. */
  getCookies(): CookieJar {
    return this.#shared.cookies;
  }

  /** A component that logs in sets this as it opens, so that `SiteProcessor` follows no link that would log out. */
  get carriesLogin(): boolean {
    return this.#shared.carriesLogin ?? false;
  }

  set carriesLogin(carriesLogin: boolean) {
    this.#shared.carriesLogin = carriesLogin;
  }

  /** Which run this is, and whether it is resumed. It is known by the time that a pipeline opens. */
  getRun(): Run {
    return this.#shared.run;
  }

  /** @internal Called once the scheduler has opened, before any pipeline does. */
  setRun(run: Run): void {
    this.#shared.run = run;
  }

  /** @internal Called by the crawl before any component gets the task. */
  connect(services: TaskServices): this {
    this.#services = services;
    return this;
  }

  /** @internal A task of the same crawl, to be connected for one component. */
  fork(): Task {
    const fork = new Task(this.#shared);
    fork.#shared = this.#shared;
    return fork;
  }
}
