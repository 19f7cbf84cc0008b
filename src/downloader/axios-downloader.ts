import { checkOptionNames } from '../core/checks.js';
import type { Downloader } from '../core/contracts.js';
import { UsageError } from '../core/errors.js';
import { Page, type PageInit } from '../core/page.js';
import type { Request } from '../core/request.js';
import type { Task } from '../core/task.js';
import { type AxiosLike, requestPlain, requestThrough, tlsOptionsOf } from './http/adapter.js';
import { Connections } from './http/connections.js';
import { Dialer, type DialerOptions } from './http/dialer.js';
import { type Call, exchange, type Reply } from './http/exchange.js';
import { isPublicOnly } from './http/private-address.js';
import { EnvironmentProxies } from './proxy/environment.js';
import { Failover } from './proxy/failover.js';
import type { Proxy, ProxyProvider } from './proxy/proxy.js';

/** Settings for `AxiosDownloader`. */
export interface AxiosDownloaderOptions extends DialerOptions {
  /** Your own instance. Its defaults and interceptors apply to every request, whatever the host. */
  axios?: AxiosLike;
  /** Certificates in PEM form, trusted beside the usual authorities. */
  ca?: string | Buffer;
}

/** The default downloader: axios, with an adapter on undici that keeps connections alive and enforces the limits. */
export class AxiosDownloader implements Downloader {
  readonly #given: AxiosLike | undefined;
  readonly #connections: Connections;

  #environment: EnvironmentProxies | undefined;
  #failover: Failover | undefined;

  constructor(options: AxiosDownloaderOptions = {}) {
    checkOptionNames('AxiosDownloader', options, ['axios', 'ca', 'lookup', 'connect']);
    const { axios, ca } = options;
    if (ca !== undefined && !String(ca).includes('-----BEGIN ')) {
      throw new UsageError("ca must be the text of a PEM certificate; to use a file, pass readFileSync('ca.pem')");
    }
    this.#given = axios;
    this.#connections = new Connections(new Dialer(options, { ...(axios && tlsOptionsOf(axios)), ...(ca && { ca }) }));
  }

  /** Replaces the proxies that the environment names. */
  setProxyProvider(provider: ProxyProvider): this {
    if (typeof provider?.getProxy !== 'function') {
      throw new UsageError(
        'a proxy provider must have a getProxy method; SimpleProxyProvider.from(...proxies) makes one',
      );
    }
    this.#failover = new Failover(provider);
    return this;
  }

  async download(request: Request, task: Task): Promise<Page> {
    if (this.#failover) {
      const via = async (proxy?: Proxy): Promise<Page> =>
        new Page(request, (await this.#ask(request, task, proxy)).data);
      return this.#failover.download(request, task, via);
    }
    const proxy = (this.#environment ??= new EnvironmentProxies()).proxyFor(request.address.origin);
    return new Page(request, (await this.#ask(request, task, proxy)).data);
  }

  close(): void {
    this.#connections.close();
  }

  #ask(request: Request, task: Task, proxy: Proxy | undefined): Promise<{ data: PageInit }> {
    const { address, data } = request;
    const site = task.getSite();
    const call: Call = {
      address,
      origin: address.origin,
      proxy,
      publicOnly: isPublicOnly(request, site),
      method: request.getMethod(),
      headers: request.getOutgoingHeaders(),
      body: data.body && Buffer.from(data.body.base64, 'base64'),
      timeOut: site.settings.timeOut,
      request,
      site,
    };
    return this.#given ? requestThrough(this.#given, call, this.#send) : requestPlain(call, this.#send);
  }

  readonly #send = (call: Call): Promise<Reply> => exchange(call, this.#connections);
}
