import { parseAddress } from './web/address.js';
import { readCookiesTxt, type SavedCookie } from './web/cookies-txt.js';
import { badValue, checkCharset, checkCookie, checkHeader, checkInteger, checkTime } from './checks.js';
import { VERSION } from '../base/own-package.js';

/** A cookie given to a Site. With no domain it goes where the Site's headers go. */
export interface SiteCookie {
  domain?: string;
  name: string;
  value: string;
  /** What a cookies.txt says of it. */
  saved?: SavedCookie['saved'];
}

/** A Site's settings as plain data. Each is described at its setter. */
export interface SiteSettings {
  domain?: string;
  allowedDomains?: string[];
  stayOnSite: boolean;
  followStartRedirects?: boolean;
  userAgent: string;
  /** Under lower-case names. */
  headers: Record<string, string>;
  cookies: SiteCookie[];
  disableCookieManagement: boolean;
  charset?: string;
  defaultCharset?: string;
  sleepTime: number;
  hostConcurrency?: number;
  obeyRobots: boolean;
  allowPrivateAddresses: boolean;
  timeOut: number;
  retryTimes?: number;
  cycleRetryTimes?: number;
  retrySleepTime: number;
  acceptStatCode?: number[];
  useGzip: boolean;
  maxRedirects: number;
  maxPageSize: number;
  maxFileSize: number;
}

const DEFAULT_RETRIES = 2;

/** How to treat the sites that a crawl visits: identity, limits and politeness. Setters chain; times are milliseconds. */
export class Site {
  /** Everything that the setters have set, for components to read. Change it only through the setters. */
  readonly settings: SiteSettings = {
    stayOnSite: false,
    userAgent: `Silkline/${VERSION}`,
    headers: {},
    cookies: [],
    disableCookieManagement: false,
    sleepTime: 0,
    obeyRobots: true,
    allowPrivateAddresses: false,
    timeOut: 30_000,
    retrySleepTime: 500,
    useGzip: true,
    maxRedirects: 10,
    maxPageSize: 32 * 2 ** 20,
    maxFileSize: 2 ** 30,
  };

  /** A new Site with the default settings. */
  static me(): Site {
    return new Site();
  }

  /** The domain given to `setDomain`, or null. */
  getDomain(): string | null {
    return this.settings.domain ?? null;
  }

  /** The domain, subdomains included, that receives this Site's headers and cookies. It does not limit the crawl. */
  setDomain(domain: string): this {
    return this.#set({ domain: checkDomain(domain) });
  }

  /** Follows links and redirects only within these domains and their subdomains. */
  setAllowedDomains(domains: readonly string[]): this {
    if (!Array.isArray(domains)) throw badValue('allowedDomains', 'an array of domains', domains);
    return this.#set({ allowedDomains: domains.map(checkDomain) });
  }

  /** Follows links and redirects only within the start URLs' host names, with or without `www.`. */
  setStayOnSite(stayOnSite: boolean): this {
    return this.#set({ stayOnSite });
  }

  /** Under `setStayOnSite`, lets a start URL redirect to another host, whose links are then followed too. It gets no secrets. */
  setFollowStartRedirects(followStartRedirects: boolean): this {
    return this.#set({ followStartRedirects });
  }

  /** The User-Agent that is sent. Default: `Silkline/<version>`. */
  getUserAgent(): string {
    return this.settings.userAgent;
  }

  /** Sent to every host. Its first word is the name looked for in robots.txt. */
  setUserAgent(userAgent: string): this {
    checkHeader('User-Agent', userAgent);
    return this.#set({ userAgent });
  }

  /** User-Agent and the Accept headers go to every host; any other goes only to the Site's domain. */
  addHeader(name: string, value: string): this {
    checkHeader(name, value);
    if (name.toLowerCase() === 'user-agent') return this.setUserAgent(value);
    return this.#set({ headers: { ...this.settings.headers, [name.toLowerCase()]: value } });
  }

  /** A cookie for the Site's domain, or for the domain given. */
  addCookie(...cookie: [name: string, value: string] | [domain: string, name: string, value: string]): this {
    const [domain, name, value] = cookie.length === 3 ? cookie : [undefined, ...cookie];
    checkCookie(name, value);
    const added = { domain: domain === undefined ? undefined : checkDomain(domain), name, value };
    const others = this.settings.cookies.filter((old) => old.name !== name || old.domain !== added.domain);
    return this.#set({ cookies: [...others, added] });
  }

  /** Adds the cookies of a cookies.txt, as curl and browser extensions save it. Each goes where a browser would send it. */
  addCookiesFrom(path: string): this {
    return this.#set({ cookies: [...this.settings.cookies, ...readCookiesTxt(path)] });
  }

  /** Ignores the cookies that servers set. */
  setDisableCookieManagement(disableCookieManagement: boolean): this {
    return this.#set({ disableCookieManagement });
  }

  /** The charset given to `setCharset`, or null. */
  getCharset(): string | null {
    return this.settings.charset ?? null;
  }

  /** Reads every page in `charset`, whatever it says of itself. Only a byte order mark overrides it. */
  setCharset(charset: string): this {
    return this.#set({ charset: checkCharset(charset) });
  }

  /** For pages that name no charset. Default: UTF-8 if the bytes are valid UTF-8, or else what a detector finds. */
  setDefaultCharset(charset: string): this {
    return this.#set({ defaultCharset: checkCharset(charset) });
  }

  /** The least gap between requests to one host, in milliseconds. */
  getSleepTime(): number {
    return this.settings.sleepTime;
  }

  /** The least gap between requests to one host, however many threads there are. Default: 0. */
  setSleepTime(sleepTime: number): this {
    return this.#set({ sleepTime: checkTime('sleepTime', sleepTime) });
  }

  /** The most requests in flight to one host. Default: the number of threads. */
  setHostConcurrency(hostConcurrency: number): this {
    return this.#set({ hostConcurrency: checkInteger('hostConcurrency', hostConcurrency, 1) });
  }

  /** Default: true. */
  setObeyRobots(obeyRobots: boolean): this {
    return this.#set({ obeyRobots });
  }

  /** Lets a crawl that starts on public hosts go on to loopback, private and link-local addresses. Default: false. */
  setAllowPrivateAddresses(allowPrivateAddresses: boolean): this {
    return this.#set({ allowPrivateAddresses });
  }

  /** The deadline for a whole download, in milliseconds. */
  getTimeOut(): number {
    return this.settings.timeOut;
  }

  /** The deadline for a whole download, from connecting to the last byte. Default: 30 s. */
  setTimeOut(timeOut: number): this {
    return this.#set({ timeOut: checkTime('timeOut', timeOut, 1) });
  }

  /** The larger of `retryTimes` and `cycleRetryTimes`; 2 if neither is set. */
  getRetryTimes(): number {
    const { retryTimes, cycleRetryTimes } = this.settings;
    return Math.max(retryTimes ?? cycleRetryTimes ?? DEFAULT_RETRIES, cycleRetryTimes ?? 0);
  }

  /** n retries are n + 1 attempts. */
  setRetryTimes(retryTimes: number): this {
    return this.#set({ retryTimes: checkInteger('retryTimes', retryTimes, 0) });
  }

  /** WebMagic's retries through the queue. Every retry goes through the queue here: see `getRetryTimes`. */
  setCycleRetryTimes(cycleRetryTimes: number): this {
    return this.#set({ cycleRetryTimes: checkInteger('cycleRetryTimes', cycleRetryTimes, 0) });
  }

  /** The wait before the first retry, which doubles for each later one. Default: 500. */
  setRetrySleepTime(retrySleepTime: number): this {
    return this.#set({ retrySleepTime: checkTime('retrySleepTime', retrySleepTime) });
  }

  /** The statuses whose pages reach the processor. Default: 200 to 299. */
  setAcceptStatCode(codes: Iterable<number>): this {
    if (typeof codes !== 'object') throw badValue('acceptStatCode', 'an array or a Set of statuses', codes);
    return this.#set({ acceptStatCode: Array.from(codes, (code) => checkInteger('a status', code, 100, 999)) });
  }

  /** Whether to ask for compressed answers. Default: true. */
  setUseGzip(useGzip: boolean): this {
    return this.#set({ useGzip });
  }

  /** Default: 10. */
  setMaxRedirects(maxRedirects: number): this {
    return this.#set({ maxRedirects: checkInteger('maxRedirects', maxRedirects, 0) });
  }

  /** The most bytes in a page, after decompression. Default: 32 MiB. */
  setMaxPageSize(bytes: number): this {
    return this.#set({ maxPageSize: checkInteger('maxPageSize', bytes, 1) });
  }

  /** The most bytes in a download that `request.saveTo` streams to disk. Default: 1 GiB. */
  setMaxFileSize(bytes: number): this {
    return this.#set({ maxFileSize: checkInteger('maxFileSize', bytes, 1) });
  }

  #set(changes: Partial<SiteSettings>): this {
    Object.assign(this.settings, changes);
    return this;
  }
}

function checkDomain(domain: string): string {
  const isName = typeof domain === 'string' && !/[/*@?#]/.test(domain);
  const address = isName ? parseAddress(`http://${domain.trim().replace(/^\./, '')}/`) : undefined;
  if (!address) throw badValue('a domain', 'a host name such as example.com', domain);
  return address.origin.hostname;
}
