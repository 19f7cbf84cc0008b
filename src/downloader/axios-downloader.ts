import { onFirstUse } from '../base/on-first-use.js';
import { checkOptionNames } from '../core/checks.js';
import type { Downloader } from '../core/contracts.js';
import { BlockedError, UsageError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import type { Request } from '../core/request.js';
import type { Task } from '../core/task.js';
import type { AxiosClasses, AxiosClient } from './http/axios-client.js';
import { type AxiosLike, checkInstance } from './http/axios-settings.js';
import type { DialerOptions } from './http/dialer.js';
import { EnvironmentProxies } from './proxy/environment.js';
import { Failover } from './proxy/failover.js';
import type { ProxyProvider } from './proxy/proxy.js';

const requireAxios = onFirstUse<AxiosClasses>('axios');

/** Settings for `AxiosDownloader`. */
export interface AxiosDownloaderOptions extends DialerOptions {
  /** Your own instance. Its defaults and interceptors apply to every request, whatever the host. */
  axios?: AxiosLike;
}

/** The default downloader: axios, with an adapter for HTTP/1.1 and HTTP/2 that enforces the Site's limits. */
export class AxiosDownloader implements Downloader {
  readonly #options: AxiosDownloaderOptions;
  #client: AxiosClient | undefined;
  #environment: EnvironmentProxies | undefined;
  #failover: Failover | undefined;

  constructor(options: AxiosDownloaderOptions = {}) {
    checkOptionNames('AxiosDownloader', options, ['axios', 'ca', 'lookup', 'connect']);
    if (options.ca !== undefined && !String(options.ca).includes('-----BEGIN ')) {
      throw new UsageError("ca must be the text of a PEM certificate; to use a file, pass readFileSync('ca.pem')");
    }
    if (options.axios) checkInstance(options.axios);
    this.#options = options;
  }

  /** Replaces the proxies that the environment names. */
  setProxyProvider(provider: ProxyProvider): this {
    if (typeof provider?.getProxy !== 'function') {
      throw new UsageError(
        'a proxy provider must have a getProxy method; SimpleProxyProvider.from(...proxies) makes one',
      );
    }
    if (this.#options.axios?.defaults.proxy) {
      throw new UsageError('the axios instance has a proxy of its own: remove it, or give it to the proxy provider');
    }
    this.#failover = new Failover(provider);
    return this;
  }

  async download(request: Request, task: Task): Promise<Page> {
    const client = this.#client ?? (await this.#load());
    const site = task.getSite();
    if (this.#failover) return this.#failover.download(request, task, (proxy) => client.fetch(request, site, proxy));
    // As in axios, an instance's `proxy`, even `false`, replaces the environment's.
    if (this.#options.axios?.defaults.proxy != null) return client.fetch(request, site);
    return client.fetch(
      request,
      site,
      (this.#environment ??= new EnvironmentProxies()).proxyFor(request.address.origin),
    );
  }

  /** After a `BlockedError`, rests the page's proxy for that host. Resolves to true if another proxy is ready for it. */
  async discard(page: Page, error: unknown): Promise<boolean> {
    return error instanceof BlockedError && (await this.#failover?.reportBlock(page)) === true;
  }

  close(): void {
    this.#client?.close();
  }

  /** axios and undici take longer to load than all the rest, so only a program that downloads pays for them. */
  async #load(): Promise<AxiosClient> {
    const { AxiosClient } = await import('./http/axios-client.js');
    // `require` gets axios as one file, which loads sooner. A user's interceptors expect the classes that they import.
    const classes = this.#options.axios ? await import('axios') : requireAxios();
    return (this.#client ??= new AxiosClient(classes, this.#options.axios, this.#options));
  }
}
