import { PageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import type { Proxy, ProxyProvider } from './proxy.js';

const MAX_PROXIES_AN_ATTEMPT = 32;

/** Failures that a proxy and the site behind it can both cause. */
const AMBIGUOUS = new Set(['TUNNEL_FAILED', 'TIMEOUT', 'CONNECTION_RESET', 'BAD_RESPONSE']);

/** Moves on to a provider's next proxy when one is dead, so that a dead proxy costs a page none of its retries. */
export class Failover {
  /** Proxies whose latest use brought an answer. They get the benefit of the doubt. */
  readonly #working = new WeakSet<Proxy>();
  readonly #sources = new WeakMap<Page, { proxy: Proxy; task: Task }>();

  constructor(private readonly provider: ProxyProvider) {}

  async download(request: Request, task: Task, through: (proxy: Proxy | undefined) => Promise<Page>): Promise<Page> {
    const failures = new Map<string, PageError>();
    for (;;) {
      const proxy = await this.provider.getProxy(request, task);
      if (!proxy) return through(undefined);
      let page: Page | null = null;
      let isDead = false;
      try {
        if (failures.has(proxy.identity)) throw failures.get(proxy.identity);
        page = await through(proxy);
        this.#working.add(proxy);
        // An axios interceptor may have chosen another proxy.
        if (page.init.proxy === proxy.toString()) this.#sources.set(page, { proxy, task });
        return page;
      } catch (error) {
        if (!(error instanceof PageError) || failures.has(proxy.identity)) throw error;
        isDead = error.code === 'PROXY_FAILED' || (AMBIGUOUS.has(error.code) && !this.#working.delete(proxy));
        const mayRepeat = request.isIdempotent() || error.unsent;
        if (!isDead || !mayRepeat || failures.set(proxy.identity, error).size >= MAX_PROXIES_AN_ATTEMPT) throw error;
      } finally {
        await this.provider.returnProxy?.(proxy, page, task, isDead);
      }
    }
  }

  /** Tells the provider that the site blocked this page's proxy. True if it has another for that host. */
  async reportBlock(page: Page): Promise<boolean> {
    const source = this.#sources.get(page);
    return source !== undefined && (await this.provider.onBlocked?.(source.proxy, page, source.task)) === true;
  }
}
