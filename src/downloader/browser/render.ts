import type { Page as PlaywrightPage } from 'playwright-core';
import { SilklineError } from '../../base/errors.js';
import type { MaybePromise } from '../../core/contracts.js';
import { PageError, RetryLaterError, SkipError } from '../../core/errors.js';
import { Page, type PageInit } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import { downloadError, Fault, firstLineOf, timedOut, tooLarge } from '../http/faults.js';
import { CookieLoan } from './cookies.js';
import { ElementFinder } from './elements.js';
import { grow } from './growth.js';
import { Settling } from './settling.js';
import { bytesReceivedFor, MAX_LOADS, type NetworkParts, TabNetwork } from './tab-network.js';
import type { Tab, TabPool } from './tabs.js';

/** With no selector to wait for, a page that keeps the network busy is read after this long. */
const LONGEST_SETTLING = 5000;

/** The markup as Playwright's `content` gives it, or null if it has more characters than the limit, so that it is never copied here. */
const READ_MARKUP = `(limit) => {
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
  const markup = doctype + (document.documentElement?.outerHTML ?? '');
  return markup.length > limit ? null : markup;
}`;

const PARSED = `document.readyState !== 'loading' || new Promise((resolve) => document.addEventListener('readystatechange', () => resolve()))`;

/** What is done in a tab before its markup is read. */
export interface Steps {
  waitFor?: string;
  scroll?: boolean;
  click?: string;
  act?: (tab: PlaywrightPage, request: Request) => MaybePromise<unknown>;
}

export interface RenderJob extends NetworkParts {
  request: Request;
  steps: Steps;
  /** What the download has left of the Site's `timeOut`. */
  timeLeft: number;
}

/** Runs one page's scripts in a clean tab. A script that navigates away gives a redirect. */
export class Render {
  readonly cookies: CookieLoan;
  readonly #network: TabNetwork;
  readonly #endsAt: number;
  /** What a timeout is blamed on. */
  #awaits = '';
  #isCutShort = false;

  constructor(private readonly job: RenderJob) {
    this.cookies = new CookieLoan(job.document, job.task);
    this.#network = new TabNetwork(job);
    this.#endsAt = performance.now() + job.timeLeft;
  }

  async run(tabs: TabPool): Promise<Page> {
    const { request, document, task, steps, timeLeft } = this.job;
    const network = this.#network;
    const site = task.getSite();
    const opening = tabs.take({
      run: task.getRun().id,
      origin: request.address.origin.href,
      userAgent: request.getOutgoingHeaders()['user-agent'] ?? site.getUserAgent(),
      isPrivate: document.init.privateAddress ?? false,
    });
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      const { message } = timedOut(site.getTimeOut());
      timer = setTimeout(() => reject(new Fault('TIMEOUT', `${this.#awaits}${message}`)), timeLeft);
    });
    // A tab whose steps have not ended is closed, which ends them. `act` may leave anything behind in one.
    let isReusable = false;
    try {
      const tab = await Promise.race([opening, deadline]);
      const reading = this.#read(tab).then((body) => ((isReusable = !steps.act), { body }));
      const outcome = await Promise.race([reading, network.departure, deadline]);
      const visited = network.documents.map((shown) => shown.getRequest().address.origin.hostname);
      return this.#pageOf(outcome, await this.cookies.takeBack(tab.context, visited));
    } catch (error) {
      throw failureOf(request, error);
    } finally {
      clearTimeout(timer);
      network.close();
      opening.then((tab) => (isReusable ? tabs.putBack(tab) : tab.close())).catch(() => {});
    }
  }

  async #read(tab: Tab): Promise<string> {
    const { request, task } = this.job;
    const { maxPageSize } = task.getSite().settings;
    const settling = new Settling(tab.page, this.#network);
    try {
      await this.cookies.lend(tab.context);
      tab.respond = this.#network.respond;
      await tab.page.goto(request.getUrl(), { waitUntil: 'commit' });
      await this.#takeSteps(tab.page, settling);
      if (this.#network.isExhausted) this.#cutShort(`it has made the ${MAX_LOADS} requests that a page may`);
      const body = await tab.page.evaluate<string | null>(`(${READ_MARKUP})(${maxPageSize})`);
      if (body === null || Buffer.byteLength(body) > maxPageSize) throw tooLarge(maxPageSize, 'setMaxPageSize');
      return body;
    } finally {
      settling.close();
    }
  }

  async #takeSteps(page: PlaywrightPage, settling: Settling): Promise<void> {
    const { request, steps, task, timeLeft } = this.job;
    const { scroll = false, act } = steps;
    const [waitFor, click] = [steps.waitFor, steps.click].map((selector) =>
      selector ? new ElementFinder(page, selector) : undefined,
    );
    const network = this.#network;
    const grows = scroll || click !== undefined;
    await this.#parsed(page);
    if (!waitFor || grows || act) await this.#settle(settling);
    if (act) {
      network.onNavigation = 'follow';
      this.#awaits = 'act did not end: ';
      await Promise.resolve()
        .then(() => act(page, request))
        .catch((cause: unknown) => {
          if (cause instanceof SkipError || cause instanceof RetryLaterError || cause instanceof PageError) throw cause;
          throw new PageError('ACT_FAILED', request.address.href, `act failed: ${firstLineOf(cause)}`, {
            cause,
            retryable: true,
          });
        });
      this.#awaits = '';
      await this.#settle(settling);
    }
    const growWhole = async (): Promise<void> => {
      network.onNavigation = 'stay';
      const until = this.#endsAt - Math.min(timeLeft / 3, Math.max(2000, timeLeft / 10));
      const maxBytes = task.getSite().settings.maxPageSize;
      const reason = await grow({ page, network, settling, scroll, click, until, maxBytes });
      if (reason) this.#cutShort(reason);
    };
    if (grows) await growWhole();
    if (!waitFor || this.#isCutShort || (grows && (await waitFor.matches()))) return;
    this.#awaits = `nothing matched "${waitFor.selector}": `;
    await waitFor.waitForMatch();
    this.#awaits = '';
    await this.#parsed(page);
    // The selector may name the list's first items, as well as its end.
    if (grows) await growWhole();
  }

  /** Waits until the markup has been parsed. A document that posts a form as it loads never fires the event for that. */
  async #parsed(page: PlaywrightPage): Promise<void> {
    await page.evaluate(PARSED).catch(() => page.waitForLoadState('domcontentloaded'));
  }

  async #settle(settling: Settling): Promise<void> {
    const { request, memory } = this.job;
    const time = Math.min(LONGEST_SETTLING, (this.#endsAt - performance.now()) / 2);
    if (await settling.wait(performance.now() + time)) return;
    for (const { address } of this.#network.loading) {
      const url = address.href.split('?', 1)[0];
      const message = `${request.address.href} was still loading ${url} after ${Math.round(time)} ms; if the page needs it, name an element to wait for (waitFor, --wait-for)`;
      if (!this.job.steps.waitFor) memory.warnOnce(url, message, { url: request.address.href });
    }
    this.#network.stopWaiting();
  }

  #cutShort(reason: string): void {
    const { href } = this.job.request.address;
    if (this.#isCutShort) return;
    this.#isCutShort = true;
    this.job.task
      .getLogger()
      .warn(`${href} was cut short, and gives what it had: ${reason}`, { url: href, reason: 'cut-short' });
  }

  #pageOf(outcome: { body: string } | string | Page, changedCookies: string[]): Page {
    const { request, document } = this.job;
    const { documents, responses, bytes } = this.#network;
    const last = outcome instanceof Page ? outcome : (documents.at(-1) ?? document);
    const { 'set-cookie': _, ...others } = last.getHeaders();
    const cookies = [document.getHeaders()['set-cookie'] ?? [], changedCookies].flat();
    const headers = cookies.length > 0 ? { ...others, 'set-cookie': cookies } : others;
    const url = last === document ? undefined : last.getRequest().address.href;
    const content: PageInit =
      typeof outcome === 'string'
        ? { status: 302, headers: { ...headers, location: outcome }, body: '' }
        : {
            status: last.getStatusCode(),
            headers,
            body: outcome instanceof Page ? outcome.init.body : outcome.body,
            rendering: { responses, url, isCutShort: this.#isCutShort },
          };
    const status = document.init.received?.status ?? document.getStatusCode();
    const received =
      document.init.received === null && bytes === 0 ? null : { status, bytes: bytesReceivedFor(document) + bytes };
    return new Page(request, { ...document.init, ...content, received });
  }
}

function failureOf({ address: { href } }: Request, error: unknown): unknown {
  if (error instanceof Fault) return downloadError(href, error);
  if (error instanceof SilklineError) return error;
  return new PageError('BROWSER_FAILED', href, `the browser failed: ${firstLineOf(error)}`, {
    cause: error,
    retryable: true,
  });
}
