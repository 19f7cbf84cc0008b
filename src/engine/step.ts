import { STATUS_CODES } from 'node:http';
import { type Downloader, isPromise, type PageProcessor } from '../core/contracts.js';
import { failureIn, PageError, SkipError } from '../core/errors.js';
import { metaRefreshOf } from './meta-refresh.js';
import type { Answer, Outcome, Step } from './outcome.js';
import { Page } from '../core/page.js';
import type { RequestData } from '../core/request-data.js';
import type { Request } from '../core/request.js';
import { isAccepted } from '../core/web/status.js';
import type { Task } from '../core/task.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const WORTH_RETRYING = new Set([408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524]);

/** Finds the downloader that a request names. */
export type DownloaderFor = (request: Request) => Downloader;

/** The second half of a step: what a page with an accepted status comes to. */
export type Process = (page: Page, answer: Answer) => Promise<Outcome>;

/** The part of a visit that touches no shared state: download, then process. */
export function createStep(downloaderFor: DownloaderFor, task: Task, process: Process): Step {
  const { settings } = task.getSite();
  return async (request) => {
    const url = request.address.href;
    const startedAt = performance.now();
    let page: Page;
    try {
      page = await downloaderFor(request).download(request, task);
      if (!(page instanceof Page)) throw new PageError('DOWNLOADER_FAILED', url, 'the downloader returned no Page');
    } catch (error) {
      if (error instanceof SkipError) return { kind: 'skipped', reason: error.reason, detail: error.message };
      return { kind: 'failed', error: failureIn('downloader', url, error) };
    }
    const answer = answerOf(page, performance.now() - startedAt);
    return isAccepted(answer.status, request, settings) ? await process(page, answer) : unaccepted(page, answer);
  };
}

export function processWith(processor: PageProcessor): Process {
  return async (page, answer) => {
    const request = page.getRequest();
    const url = request.address.href;
    const target = { url: request.data.url, method: request.data.method, body: request.data.body };
    try {
      const location = metaRefreshOf(page);
      if (location !== undefined) return { kind: 'redirect', location, answer };
      const pending = processor.process(page);
      if (isPromise(pending)) await pending;
    } catch (error) {
      return { kind: 'failed', error: failureIn('processor', url, error), answer };
    } finally {
      page.release();
      restoreTarget(request, target);
    }
    const error = page.getFailure() && failureIn('processor', url, page.getFailure());
    return { kind: 'page', items: page.getItems(), links: page.getTargetRequests(), error, answer };
  };
}

/** A processor may turn its own request into the next link, but the request still has to name the page that it fetched. */
function restoreTarget(request: Request, target: Pick<RequestData, 'url' | 'method' | 'body'>): void {
  const { url, method, body } = request.data;
  if (url !== target.url || method !== target.method || body !== target.body)
    Object.assign(request.setUrl(target.url).data, target);
}

/** Sums up a downloaded page for the policies. */
export function answerOf(page: Page, took: number): Answer {
  const { body, file, sentAt, privateAddress = false } = page.init;
  const cookies = page.getHeaders()['set-cookie'];
  const retryAfter = page.getHeader('retry-after');
  return {
    status: page.getStatusCode(),
    bytes: file?.bytes ?? body?.length ?? 0,
    setCookies: typeof cookies === 'string' ? [cookies] : cookies,
    retryAfter,
    date: retryAfter && page.getHeader('date'),
    sentAt,
    took,
    privateAddress,
  };
}

/** The outcome of a status that is not for the processor: a redirect or a failure. */
export function unaccepted(page: Page, answer: Answer): Outcome {
  const { status } = answer;
  const location = page.getHeader('location');
  if (location !== undefined && REDIRECTS.has(status)) return { kind: 'redirect', location, answer };
  const problem = `the server answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const options = { status, retryable: WORTH_RETRYING.has(status) };
  return {
    kind: 'failed',
    error: new PageError(`HTTP_${status}`, page.getRequest().address.href, problem, options),
    answer,
  };
}
