import type { Browser } from 'playwright-core';
import { checkOptionNames } from '../core/checks.js';
import type { Downloader } from '../core/contracts.js';
import { failureIn, PageError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import type { Request } from '../core/request.js';
import { isAccepted } from '../core/web/status.js';
import type { Task } from '../core/task.js';
import { checkSelector } from '../selector/check.js';
import { AxiosDownloader } from './axios-downloader.js';

/** A browser with nothing to do is closed after this long, so that it does not keep the process alive. */
const IDLE_TIME = 10_000;

/** Settings for `BrowserDownloader`. */
export interface BrowserDownloaderOptions {
  /** Default: the Chromium or Chrome on the PATH. */
  executablePath?: string;
  /** A CSS selector that must match before a page is read. `request.setWaitFor` overrides it. */
  waitFor?: string;
  /** Carries all of the browser's traffic: give it your proxies and your CA. */
  http?: Downloader;
}

/** Fetches a page, runs its scripts in Chromium, and returns the document that results. It needs `playwright-core`. */
export class BrowserDownloader implements Downloader {
  readonly #http: Downloader;
  #browser: Promise<Browser> | undefined;
  #rendering = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(private readonly options: BrowserDownloaderOptions = {}) {
    checkOptionNames('BrowserDownloader', options, ['executablePath', 'waitFor', 'http']);
    if (options.waitFor !== undefined) checkSelector('css', options.waitFor);
    this.#http = options.http ?? new AxiosDownloader();
  }

  /** Only accepted HTML is rendered. A redirect, an error or a binary request is answered as it came. */
  async download(request: Request, task: Task): Promise<Page> {
    const { settings } = task.getSite();
    const startedAt = performance.now();
    const document = await this.#http.download(request, task);
    const timeLeft = Math.max(1, settings.timeOut - (performance.now() - startedAt));
    const isPage =
      document.isHtml() && document.getBytes().length > 0 && isAccepted(document.getStatusCode(), request, settings);
    if (!isPage || request.isBinaryContent()) return document;
    this.#rendering++;
    clearTimeout(this.#idle);
    try {
      const { waitFor = this.options.waitFor } = request.data;
      if (waitFor !== undefined) checkSelector('css', waitFor);
      const [{ render }, browser] = await Promise.all([
        import('./browser/render.js'),
        (this.#browser ??= this.#launch(task)),
      ]);
      return await render(browser, { document, http: this.#http, task, waitFor, timeLeft });
    } catch (error) {
      if (error instanceof PageError) throw error;
      // A missing browser or a bad selector is the same on every attempt.
      const { code, url, problem } = failureIn('downloader', request.address.href, error);
      throw new PageError(code, url, problem, { cause: error });
    } finally {
      if (--this.#rendering === 0) this.#idle = setTimeout(() => void this.#closeBrowser(), IDLE_TIME).unref();
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    await this.#closeBrowser();
    await this.#http.close?.();
  }

  #launch(task: Task): Promise<Browser> {
    const launching = import('./browser/chromium.js').then(async ({ launchChromium }) => {
      const browser = await launchChromium(this.options.executablePath, task.getLogger());
      // After a crash, the next download starts another.
      return browser.on('disconnected', () => this.#browser === launching && (this.#browser = undefined));
    });
    return launching;
  }

  async #closeBrowser(): Promise<void> {
    const browser = this.#browser;
    this.#browser = undefined;
    await browser?.then((started) => started.close()).catch(() => {});
  }
}
