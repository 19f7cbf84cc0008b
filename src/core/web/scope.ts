import { type Address, MAX_URL_LENGTH, type Origin, parseAddress } from './address.js';
import { UsageError } from '../errors.js';
import type { RequestData } from '../request-data.js';
import type { Site, SiteSettings } from '../site.js';
import { listingOf } from './listing.js';

/** Whether a header, by its lower-case name, is harmless enough to go to every host. */
export function isPublicHeader(name: string): boolean {
  return name === 'user-agent' || name === 'accept' || name.startsWith('accept-');
}

export function publicHeadersOf(headers: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isPublicHeader(name)));
}

/** Whether `hostname` is `domain` or one of its subdomains. */
export function isWithin(hostname: string, domain: string): boolean {
  return hostname === domain || hostname.endsWith(`.${domain}`);
}

/** Where a crawl may go, and where the Site's secrets may go. Both follow from the Site and the start URLs. */
export class Scope {
  readonly #settings: SiteSettings;
  readonly #startSites = new Set<string>();
  readonly #credentials = new Map<string, string>();
  readonly #homePorts = new Set<string>();
  #homeSite: string | undefined;
  /** Whether every start URL at home was https. Undefined until there is one. */
  #homeIsSecure: boolean | undefined;

  /** Throws if it is unclear which of the start URLs' sites the Site's headers and cookies are meant for. */
  constructor(site: Site, starts: readonly Address[]) {
    this.#settings = site.settings;
    for (const start of starts) this.addStart(start);
    const { domain, headers, cookies } = site.settings;
    const hasSecrets = !Object.keys(headers).every(isPublicHeader) || cookies.some((cookie) => !cookie.domain);
    if (!hasSecrets || domain || this.#startSites.size === 1) return;
    const [first, second] = this.#startSites;
    const problem = first ? `the start URLs span several sites (${first}, ${second})` : 'there is no start URL yet';
    throw new UsageError(
      `${problem}, so it is unclear which site should get the headers and cookies; name its domain with site.setDomain or --domain`,
    );
  }

  /** Widens the crawl to a start URL's site. Only the first one decides where secrets go. */
  addStart({ origin, credentials }: Address): void {
    this.#startSites.add(origin.site);
    this.#homeSite ??= origin.site;
    if (origin.site === this.#homeSite) this.#homePorts.add(portOf(origin));
    if (this.#isHomeName(origin)) this.#homeIsSecure = (this.#homeIsSecure ?? true) && origin.secure;
    if (credentials) this.#credentials.set(origin.href, credentials);
  }

  /** Why a link or redirect from a page on `from` may not be followed; undefined if it may. */
  refusal(from: Origin, to: Address, data: RequestData): 'offsite' | 'url-too-long' | undefined {
    const { listsFor } = listingOf({ data });
    if (!this.#allows(from, to.origin) && !(listsFor && this.#settings.stayOnSite)) return 'offsite';
    return to.href.length > MAX_URL_LENGTH ? 'url-too-long' : undefined;
  }

  /** The same for a redirect. With `followStartRedirects`, a start may go anywhere, and a link back to the site that it is on. */
  redirectRefusal(from: Origin, to: Address, data: RequestData): ReturnType<Scope['refusal']> {
    const { followStartRedirects, allowedDomains } = this.#settings;
    const mayMove =
      followStartRedirects &&
      !allowedDomains &&
      (data.referrer === undefined || parseAddress(data.referrer)?.origin.site === to.origin.site);
    return this.refusal(mayMove ? to.origin : from, to, data);
  }

  /** Whether the Site's headers, and its cookies with no domain, go to this origin. Never from https to http. */
  isHome(origin: Origin): boolean {
    return this.#isHomeName(origin) && (origin.secure || !this.#homeIsSecure);
  }

  /** The Authorization value of a start URL on this origin that was written with a user name and password. */
  credentialsFor(origin: Origin): string | undefined {
    return this.#credentials.get(origin.href);
  }

  #allows(from: Origin, to: Origin): boolean {
    const { allowedDomains, stayOnSite } = this.#settings;
    if (stayOnSite && (to.site === from.site || this.#startSites.has(to.site))) return true;
    return allowedDomains ? allowedDomains.some((domain) => isWithin(to.hostname, domain)) : !stayOnSite;
  }

  #isHomeName(origin: Origin): boolean {
    const { domain } = this.#settings;
    if (!domain) return origin.site === this.#homeSite && this.#homePorts.has(portOf(origin));
    return isWithin(origin.hostname, domain) || `www.${origin.site}` === domain;
  }
}

/** Empty for the scheme's own port, so that http on 80 and https on 443 count as one. */
function portOf({ host, hostname }: Origin): string {
  return host.slice(hostname.length);
}
