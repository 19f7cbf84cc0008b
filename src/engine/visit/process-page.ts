import { isPromise, type PageProcessor } from '../../core/contracts.js';
import { failureIn } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import { metaRefreshOf } from './meta-refresh.js';
import { type Result, resultOfThrow } from './result.js';

/** Decodes, parses and processes pages, on this thread or on others. */
export interface Processing {
  /** Rejects only if the crawl cannot go on. */
  process(page: Page): Promise<Result>;
  open?(): Promise<void>;
  close?(): Promise<void>;
}

/** The one part of a visit that touches no shared state, so that it can run on any thread. */
export async function processPage(processor: PageProcessor, page: Page): Promise<Result> {
  const request = page.getRequest();
  const url = request.address.href;
  const restoreTarget = keepTarget(request);
  try {
    const location = metaRefreshOf(page);
    if (location !== undefined) return { kind: 'redirect', location, status: page.getStatusCode() };
    const pending = processor.process(page);
    if (isPromise(pending)) await pending;
  } catch (error) {
    return resultOfThrow('processor', url, error);
  } finally {
    page.release();
    restoreTarget();
  }
  return {
    kind: 'processed',
    items: page.getItems(),
    links: page.getTargetRequests(),
    skippedLinks: page.getSkippedLinks(),
    identity: page.getIdentity(),
    error: page.getFailure() && failureIn('processor', url, page.getFailure()),
  };
}

/**
 * Returns a function that gives a request back its URL, method and body. A middleware may point the request elsewhere,
 * and a processor may turn it into the next link, but it still has to name its page.
 */
export function keepTarget(request: Request): () => void {
  const { url, method, body } = request.data;
  return () => {
    const { data } = request;
    if (data.url !== url || data.method !== method || data.body !== body)
      Object.assign(request.setUrl(url).data, { method, body });
  };
}
