import { routeIn, withoutFragment } from '../../../base/plain-url.js';
import { blaming } from '../../../core/checks.js';
import { UsageError } from '../../../core/errors.js';
import type { Page } from '../../../core/page.js';
import { binaryExtensionOf } from '../../link-rules.js';
import { compileUrlPattern } from '../../url-pattern.js';
import type { SiteProcessorOptions } from '../options.js';
import { isLogoutUrl, labelledLogouts } from '../../../core/web/logout.js';
import { repeatsItself } from './repeats.js';
import { respell, withoutParameters } from './spelling.js';

/** What decides, besides the options, which of one page's links are followed. */
export interface LinkContext {
  allPages: boolean;
  hasLogin: boolean;
}

/** Chooses the links of a page to follow, and counts the others. */
export class LinkFilter {
  readonly #follow: RegExp[];
  readonly #deny: RegExp[];
  readonly #dropped: string[];

  constructor({ follow = [], deny = [], dropParam = [] }: SiteProcessorOptions) {
    this.#follow = blaming('--follow', () => follow.map(compileUrlPattern));
    this.#deny = blaming('--deny', () => deny.map(compileUrlPattern));
    this.#dropped = dropParam;
    const wrong = dropParam.find((name) => /[=&?]|\*./.test(name));
    if (wrong) throw new UsageError(`--drop-param "${wrong}" must be the name of one parameter, such as sort or ref_*`);
  }

  /** Whether a `follow` pattern names the URL. */
  isNamed(url: string): boolean {
    return this.#follow.some((pattern) => pattern.test(url));
  }

  isDenied(url: string): boolean {
    return this.#deny.some((pattern) => pattern.test(url));
  }

  choose(page: Page, found: readonly string[], { allPages, hasLogin }: LinkContext): string[] {
    const logouts = hasLogin ? labelledLogouts(page) : undefined;
    // Only a rendered page's links have routes, whose spelling is the business of the site's scripts.
    const bare = page.init.rendering ? found.map(withoutFragment) : found;
    const origin = page.getRequest().address.origin.href;
    const spelled = allPages ? bare : respell(bare, origin);
    const links: string[] = [];
    for (let i = 0; i < found.length; i++) {
      const kept = this.#dropped.length === 0 ? spelled[i] : withoutParameters(spelled[i], this.#isDropped);
      const url = bare === found ? kept : kept + routeIn(found[i]);
      const isLogout = logouts && (logouts.has(found[i]) || isLogoutUrl(url));
      const reason = isLogout ? 'logout' : this.#refusal(url, !allPages && url.startsWith(origin));
      if (reason) page.skipLink(url, reason);
      else links.push(url);
    }
    return links;
  }

  /** Only a link within the page's origin can have grown from a relative one. */
  #refusal(url: string, mayHaveGrown: boolean): string | undefined {
    if (this.isDenied(url)) return 'denied';
    if (this.#follow.length > 0 && !this.isNamed(url)) return 'not-followed';
    const extension = binaryExtensionOf(url);
    const asksForIt = (pattern: RegExp): boolean =>
      pattern.source.toLowerCase().includes(extension!) && pattern.test(url);
    if (extension && !this.#follow.some(asksForIt)) return 'binary';
    return mayHaveGrown && repeatsItself(url) ? 'repeating-path' : undefined;
  }

  readonly #isDropped = (written: string): boolean => {
    const [name = ''] = new URLSearchParams(written).keys();
    return this.#dropped.some((wanted) =>
      wanted.endsWith('*') ? name.startsWith(wanted.slice(0, -1)) : name === wanted,
    );
  };
}
