import { STATUS_CODES } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import type { Browser, BrowserContext, CDPSession, Page as PlaywrightPage } from 'playwright-core';
import { WATCH_TIMERS } from './settling.js';

/** Tabs that wait for a page. Each holds a renderer process. */
const MAX_IDLE = 8;
/** A tab is replaced after this many pages, since its process keeps some of their memory. */
const MAX_USES = 100;
const CLEANING_TIME = 2000;
const BLANK_PATH = '/silkline-blank';

/** A request that Chromium has paused, as the DevTools protocol describes it. */
export interface PausedRequest {
  requestId: string;
  frameId: string;
  resourceType: string;
  request: {
    url: string;
    urlFragment?: string;
    method: string;
    headers: Record<string, string>;
    postDataEntries?: { bytes?: string }[];
  };
}

/** What a paused request is answered with. Header values are bytes, read as Latin-1. */
export interface TabResponse {
  status: number;
  headers?: [name: string, value: string][];
  body?: Buffer;
}

/** Answers a tab's requests. Undefined fails one. */
export type Responder = (paused: PausedRequest, isNavigation: boolean) => Promise<TabResponse | undefined>;

/** Pages may take turns in a tab only if they agree in all of this. */
export interface TabUse {
  run: string;
  origin: string;
  userAgent: string;
  isPrivate: boolean;
}

/**
 * A browser context with one tab, whose every request is paused. Playwright's own routing is no use here, since it lets
 * the hops of a redirect pass unseen.
 */
export class Tab {
  respond: Responder | undefined;
  /** Cleared once the tab may hold state that `clean` would miss, such as another origin's. */
  isReusable = true;
  #uses = 0;

  private constructor(
    readonly use: TabUse,
    readonly context: BrowserContext,
    readonly page: PlaywrightPage,
    private readonly session: CDPSession,
  ) {}

  static async open(browser: Browser, use: TabUse): Promise<Tab> {
    const { userAgent } = use;
    const context = await browser.newContext({ userAgent, serviceWorkers: 'block', acceptDownloads: false });
    try {
      context.setDefaultTimeout(0);
      await context.addInitScript(WATCH_TIMERS);
      const page = await context.newPage();
      const tab = new Tab(use, context, page, await context.newCDPSession(page));
      await tab.#intercept();
      return tab;
    } catch (error) {
      await context.close().catch(() => {});
      throw error;
    }
  }

  /** Leaves the page, and removes all that it stored. Resolves to false if the tab cannot be used again. */
  async clean(): Promise<boolean> {
    if (!this.isReusable || ++this.#uses >= MAX_USES) return false;
    const { origin } = this.use;
    const blank = origin + BLANK_PATH;
    this.respond = async ({ request }) =>
      request.url === blank ? { status: 200, headers: [['content-type', 'text/html']] } : undefined;
    // The page's last handlers may store things, so it goes first. Session storage is reached only from its origin.
    await this.page.goto(blank, { timeout: CLEANING_TIME });
    // The page's writes are asynchronous. These calls travel the same ways, and so arrive after them.
    const expression = 'sessionStorage.clear(); localStorage.clear(); name = ""; document.cookie';
    await this.session.send('Runtime.evaluate', { expression });
    await Promise.all([
      this.session.send('Storage.clearDataForOrigin', { origin, storageTypes: 'all' }),
      this.session.send('Page.resetNavigationHistory'),
      this.context.clearCookies(),
    ]);
    return this.isReusable;
  }

  async close(): Promise<void> {
    this.respond = undefined;
    await this.context.close().catch(() => {});
  }

  async #intercept(): Promise<void> {
    const { session } = this;
    const [{ frameTree }] = await Promise.all([session.send('Page.getFrameTree'), session.send('Fetch.enable')]);
    session.on('Fetch.requestPaused', (paused) => {
      const isDocument = paused.resourceType === 'Document';
      if (isDocument && !paused.request.url.startsWith(`${this.use.origin}/`)) this.isReusable = false;
      // The answer is refused if the page has given the request up.
      this.#answer(paused, isDocument && paused.frameId === frameTree.frame.id).catch(() => {});
    });
    this.page.on('crash', () => (this.isReusable = false));
    this.context.on('page', (popup) => {
      this.isReusable = false;
      popup.close().catch(() => {});
    });
  }

  async #answer(paused: PausedRequest, isNavigation: boolean): Promise<unknown> {
    const { requestId } = paused;
    const fail = (): Promise<unknown> => this.session.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
    const response = await this.respond?.(paused, isNavigation).catch(() => undefined);
    if (!response) return fail();
    const headers = (response.headers ?? []).map(([name, value]) => `${name}: ${value}`).join('\0');
    return this.session
      .send('Fetch.fulfillRequest', {
        requestId,
        responseCode: response.status,
        // Chromium refuses a status that it has no phrase for.
        responsePhrase: STATUS_CODES[response.status] ?? 'Unknown',
        binaryResponseHeaders: Buffer.from(headers, 'latin1').toString('base64'),
        body: response.body?.toString('base64') ?? '',
      })
      .catch(fail);
  }
}

/** The tabs of one browser. Opening a context takes longer than rendering a page, so a tab is cleaned and used again. */
export class TabPool {
  /** Oldest first. Each resolves to its tab once that is clean. */
  readonly #idle: { use: TabUse; cleaned: Promise<Tab | void> }[] = [];

  constructor(readonly browser: Browser) {}

  async take(use: TabUse): Promise<Tab> {
    const index = this.#idle.findIndex((idle) => isDeepStrictEqual(idle.use, use));
    const tab = index < 0 ? undefined : await this.#idle.splice(index, 1)[0].cleaned;
    return tab ?? Tab.open(this.browser, use);
  }

  putBack(tab: Tab): void {
    if (!tab.isReusable) return void tab.close();
    const cleaned = tab
      .clean()
      .catch(() => false)
      .then(async (isClean) => (isClean ? tab : tab.close()));
    if (this.#idle.push({ use: tab.use, cleaned }) > MAX_IDLE)
      void this.#idle.shift()?.cleaned.then((old) => old?.close());
  }
}
