import { badValue, checkOptionNames } from '../core/checks.js';
import type { Downloader, MaybePromise } from '../core/contracts.js';
import { BlockedError, failureIn, FatalError, PageError, RetryLaterError, SkipError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import type { BrowserRequestData } from '../core/rendering.js';
import type { Request } from '../core/request.js';
import type { Run, Task } from '../core/task.js';
import { isAccepted } from '../core/web/status.js';
import { checkSelector } from '../selector/check.js';
import { AxiosDownloader } from './axios-downloader.js';
import { CrawlMemory } from './browser/crawl-memory.js';
import type { Steps } from './browser/render.js';
import type { TabPool } from './browser/tabs.js';

/** A browser with nothing to do is closed after this long, so that it does not keep the process alive. */
const IDLE_TIME = 10_000;

/** Playwright's `Page`; `any` in a project that has not installed `playwright-core`. */
// oxlint-disable-next-line typescript/ban-ts-comment, typescript/prefer-ts-expect-error, typescript/consistent-type-imports
/** @ts-ignore The package is optional. */
type PlaywrightPage = import('playwright-core').Page;

/** Settings for `BrowserDownloader`. */
export interface BrowserDownloaderOptions {
  /** Default: the Chromium or Chrome on the PATH, or in its usual place. */
  executablePath?: string;
  /** A CSS selector that must match before a page is read. `request.setWaitFor` overrides it. */
  waitFor?: string;
  /** Scrolls each page until it stops growing or the deadline nears. */
  scroll?: boolean;
  /** A CSS selector, such as that of a "Load more" button. It is pressed until the page stops growing or the deadline nears. */
  click?: string;
  /** Any steps on Playwright's page, once it has settled and before it is scrolled and read. */
  act?: (tab: PlaywrightPage, request: Request) => MaybePromise<unknown>;
  /** Carries all of the browser's traffic: give it your proxies and your CA. */
  http?: Downloader;
}

/** Fetches a page, runs its scripts in Chromium, and returns the document that results. It needs `playwright-core`. */
export class BrowserDownloader implements Downloader {
  readonly #http: Downloader;
  readonly #steps: Steps;
  readonly #executablePath: string | undefined;
  readonly #memories = new WeakMap<Run, CrawlMemory>();
  /** For each rendered page: the page that `http` gave, and how to undo the cookies that it set for other hosts. */
  readonly #sources = new WeakMap<Page, { document: Page; undoers: (() => void)[] }>();
  #tabs: Promise<TabPool> | undefined;
  #rendering = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(options: BrowserDownloaderOptions = {}) {
    checkOptionNames('BrowserDownloader', options, ['executablePath', 'waitFor', 'scroll', 'click', 'act', 'http']);
    const { executablePath, http = new AxiosDownloader(), waitFor, scroll = false, click, act } = options;
    for (const selector of [waitFor, click]) if (selector !== undefined) checkSelector('css', selector);
    if (typeof scroll !== 'boolean') throw badValue('scroll', 'true or false', scroll);
    if (act !== undefined && typeof act !== 'function') throw badValue('act', 'a function', act);
    this.#http = http;
    this.#steps = { waitFor, scroll, click, act };
    this.#executablePath = executablePath;
  }

  /** Only accepted HTML is rendered. A redirect, an error or a binary request is answered as it came. */
  async download(request: Request, task: Task): Promise<Page> {
    const { settings } = task.getSite();
    const startedAt = performance.now();
    const document = await this.#http.download(request.withoutRoute(), task);
    const timeLeft = Math.max(1, settings.timeOut - (performance.now() - startedAt));
    const isPage =
      document.isHtml() && document.getBytes().length > 0 && isAccepted(document.getStatusCode(), request, settings);
    if (!isPage || request.isBinaryContent()) return document;
    this.#rendering++;
    clearTimeout(this.#idle);
    try {
      const steps = this.#stepsFor(request);
      if (steps.waitFor !== undefined) checkSelector('css', steps.waitFor);
      const [{ Render }, tabs] = await Promise.all([
        import('./browser/render.js'),
        (this.#tabs ??= this.#launch(task)),
      ]);
      const memory = this.#memoryOf(task);
      const render = new Render({ request, document, http: this.#http, task, memory, steps, timeLeft });
      const page = await render.run(tabs).catch(async (error: unknown) => {
        // `act` may refuse a page, which nobody outside has seen.
        if (
          error instanceof RetryLaterError &&
          (await this.discard(document, error)) === true &&
          error instanceof BlockedError
        )
          error.hasOtherRoute = true;
        throw error;
      });
      this.#sources.set(page, { document, undoers: render.cookies.undoers });
      return page;
    } catch (error) {
      if ([PageError, SkipError, RetryLaterError, FatalError].some((kind) => error instanceof kind)) throw error;
      // A missing browser or a bad selector is the same on every attempt.
      const { code, url, problem } = failureIn('downloader', request.address.href, error);
      throw new PageError(code, url, problem, { cause: error });
    } finally {
      if (--this.#rendering === 0) this.#idle = setTimeout(() => void this.#closeBrowser(), IDLE_TIME).unref();
    }
  }

  /** Tells the HTTP downloader that the page which it gave was refused, so that a blocked proxy rests. */
  async discard(page: Page, error: unknown): Promise<unknown> {
    const { document = page, undoers = [] } = this.#sources.get(page) ?? {};
    if (error instanceof BlockedError) for (const undo of undoers) undo();
    return this.#http.discard?.(document, error);
  }

  /** The steps that a request would get. `act` is known by its source code. */
  renderingOf(request: Request): Record<string, string | boolean | undefined> | undefined {
    if (request.isBinaryContent()) return undefined;
    const { waitFor, scroll, click, act } = this.#stepsFor(request);
    return { waitFor, scroll, click, act: act?.toString() };
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    await this.#closeBrowser();
    await this.#http.close?.();
  }

  /** The options describe the crawl's pages, so a side request, such as one for a login form, gets none of them. */
  #stepsFor(request: Request): Steps {
    const steps = request.transfer?.isSide ? {} : this.#steps;
    return { ...steps, waitFor: (request.data as BrowserRequestData).waitFor ?? steps.waitFor };
  }

  #memoryOf(task: Task): CrawlMemory {
    const memory = this.#memories.get(task.getRun()) ?? new CrawlMemory(task.getLogger());
    this.#memories.set(task.getRun(), memory);
    return memory;
  }

  #launch(task: Task): Promise<TabPool> {
    const launching = Promise.all([import('./browser/chromium.js'), import('./browser/tabs.js')]).then(
      async ([{ launchChromium }, { TabPool }]) => {
        const browser = await launchChromium(this.#executablePath, task.getLogger());
        // After a crash, the next download starts another.
        return new TabPool(browser.on('disconnected', () => this.#tabs === launching && (this.#tabs = undefined)));
      },
    );
    return launching;
  }

  async #closeBrowser(): Promise<void> {
    const tabs = this.#tabs;
    this.#tabs = undefined;
    await tabs?.then(({ browser }) => browser.close()).catch(() => {});
  }
}
