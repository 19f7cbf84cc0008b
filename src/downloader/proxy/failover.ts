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
        return page;
      } catch (error) {
        if (!(error instanceof PageError) || failures.has(proxy.identity)) throw error;
        isDead = error.code === 'PROXY_FAILED' || (AMBIGUOUS.has(error.code) && !this.#working.delete(proxy));
        const mayRepeat =
          request.getMethod() === 'GET' || error.code === 'PROXY_FAILED' || error.code === 'TUNNEL_FAILED';
        if (!isDead || !mayRepeat || failures.set(proxy.identity, error).size >= MAX_PROXIES_AN_ATTEMPT) throw error;
      } finally {
        await this.provider.returnProxy?.(proxy, page, task, isDead);
      }
    }
  }
}
