import type { Browser, BrowserContext, Page as Tab } from 'playwright-core';
import type { Downloader } from '../../core/contracts.js';
import { PageError } from '../../core/errors.js';
import { Page, type PageInit } from '../../core/page.js';
import type { Task } from '../../core/task.js';
import { downloadError, Fault, firstLineOf, timedOut, tooLarge } from '../http/faults.js';
import { CookieLoan } from './cookies.js';
import { cookiesOf, TabNetwork } from './tab-network.js';

/** With no selector to wait for, a page that keeps the network busy is read after this long. */
const LONGEST_SETTLING = 5000;

export interface RenderJob {
  /** The page as it came over HTTP. */
  document: Page;
  http: Downloader;
  task: Task;
  waitFor: string | undefined;
  /** What the download has left of the Site's `timeOut`. */
  timeLeft: number;
}

/** Runs a page's scripts in a context of its own. A script that navigates away gives a redirect. */
export async function render(browser: Browser, job: RenderJob): Promise<Page> {
  const { document, task } = job;
  const request = document.getRequest();
  const site = task.getSite();
  const network = new TabNetwork(document, job.http, task);
  const progress = { awaits: '' };
  let context: BrowserContext | undefined;
  let deadline: NodeJS.Timeout | undefined;
  try {
    const userAgent = request.getOutgoingHeaders()['user-agent'] ?? site.getUserAgent();
    context = await browser.newContext({ userAgent, serviceWorkers: 'block', acceptDownloads: false });
    context.setDefaultTimeout(0);
    const loan = new CookieLoan(context, document, task);
    const [tab] = await Promise.all([context.newPage(), loan.lend(), context.route('**/*', network.handle)]);
    const content = await Promise.race<PageInit>([
      read(tab, job, progress),
      network.departure.then((location) => ({ status: 302, headers: { location }, body: '' })),
      new Promise((_, reject) => {
        const { message } = timedOut(site.getTimeOut());
        deadline = setTimeout(() => reject(new Fault('TIMEOUT', `${progress.awaits}${message}`)), job.timeLeft);
      }),
    ]);
    const cookies = [...cookiesOf(document), ...(await loan.takeBack())];
    const headers = {
      ...document.getHeaders(),
      ...content.headers,
      ...(cookies.length > 0 && { 'set-cookie': cookies }),
    };
    return new Page(request, { ...document.init, ...content, headers });
  } catch (error) {
    if (error instanceof Fault) throw downloadError(request.address.href, error);
    throw new PageError('BROWSER_FAILED', request.address.href, `the browser failed: ${firstLineOf(error)}`, {
      cause: error,
      retryable: true,
    });
  } finally {
    clearTimeout(deadline);
    network.close();
    await context?.close().catch(() => {});
  }
}

async function read(
  tab: Tab,
  { document, task, waitFor, timeLeft }: RenderJob,
  progress: { awaits: string },
): Promise<PageInit> {
  const { maxPageSize } = task.getSite().settings;
  const request = document.getRequest();
  await tab.goto(request.getUrl(), { waitUntil: 'domcontentloaded' });
  if (waitFor === undefined) {
    await tab.waitForLoadState('networkidle', { timeout: Math.min(LONGEST_SETTLING, timeLeft / 2) }).catch(() => {});
  } else {
    progress.awaits = `nothing matched "${waitFor}": `;
    await tab.waitForSelector(`css=${waitFor}`, { state: 'attached' });
  }
  // Measured in the browser first, so that a huge document is never copied here.
  const length = await tab.evaluate<number>('document.documentElement?.outerHTML.length ?? 0');
  const body = length > maxPageSize ? undefined : await tab.content();
  if (body === undefined || Buffer.byteLength(body) > maxPageSize) throw tooLarge(maxPageSize, 'setMaxPageSize');
  return { body };
}
