import { isAbsolute, routeIn, withoutFragment } from '../../base/plain-url.js';
import { type Address, parseAddress } from './address.js';
import { checkNumber } from '../checks.js';
import { Request } from '../request.js';

/** The links that a processor takes from one page, each resolved and given its depth. */
export class Links {
  readonly requests: Request[] = [];
  readonly #depth: number | undefined;
  readonly #plain = new Set<string>();
  #last = '';

  constructor(
    private readonly parent: Request,
    private readonly getBase: () => string,
    private readonly isRendered: boolean,
  ) {
    this.#depth = parent.getDepth();
  }

  /** A bare URL. Its fragment is dropped, unless it is a route on a rendered page. A repeat adds nothing. */
  addUrl(url: string, priority?: number): void {
    if (this.isRendered && routeIn(url)) return this.#addRoute(url, priority);
    // Links to parts of one page come in runs, and the start of a run has been dealt with.
    if (url === '' || url[0] === '#' || (url[this.#last.length] === '#' && url.startsWith(this.#last))) return;
    const address = this.#resolve(url);
    this.#last = address?.href ?? '';
    if (!address || this.#plain.has(address.href)) return;
    this.#plain.add(address.href);
    const link = address.credentials ? new Request(url).copyAt(address) : new Request(address.href, address);
    if (priority !== undefined) link.data.priority = checkNumber('priority', priority);
    this.#add(link);
  }

  /** A copy of the request, so that the caller may change it and add it again. */
  addRequest(request: Request): void {
    const address = this.#resolve(request.getUrl());
    if (address) this.#add(request.copyAt(address));
  }

  #addRoute(url: string, priority: number | undefined): void {
    const address = this.#resolve(url);
    if (!address) return;
    const link = new Request(url).copyAt(address);
    if (this.#plain.has(link.getUrl())) return;
    this.#plain.add(link.getUrl());
    // The other routes of a document need the browser as much as this one did.
    const { downloader } = this.parent.data;
    if (downloader && address.href === withoutFragment(this.parent.address.href)) link.setDownloader(downloader);
    this.#add(priority === undefined ? link : link.setPriority(priority));
  }

  #resolve(url: string): Address | undefined {
    // Most links are absolute already, and finding the base means parsing the page.
    return parseAddress(url, isAbsolute(url) ? undefined : this.getBase());
  }

  /** A reset link is left with no depth, like a start request: the scheduler stamps both. */
  #add(link: Request): void {
    const { extras, depthRule } = link.data;
    if (depthRule === 'reset' || this.#depth === undefined) delete extras.depth;
    else extras.depth = this.#depth + (depthRule === 'keep' ? 0 : 1);
    // The rule is spent: a processor that adds its own request again gets an ordinary link.
    if (depthRule) delete link.data.depthRule;
    this.requests.push(link);
  }
}
