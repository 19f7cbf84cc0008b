import type { PageProcessor } from '../../core/contracts.js';
import type { Page } from '../../core/page.js';
import type { Fields } from '../../core/result-items.js';
import { Site } from '../../core/site.js';
import type { Supervisor } from '../../core/supervisor.js';
import { canonicalOf, identityOf } from './judgement/copies.js';
import { ALL_PAGES, IGNORED_MARKS, LOGIN, NOFOLLOW_LINK, SEEK_NOFOLLOW } from './judgement/extras.js';
import { isFeed, isStart, type Mark, marksOf } from './judgement/marks.js';
import { SiteSupervisor } from './judgement/site-supervisor.js';
import { findLinks } from './links/find-links.js';
import { LinkFilter } from './links/link-filter.js';
import { hasCredentials } from '../../core/web/logout.js';
import { checkOptions, type SiteProcessorOptions } from './options.js';
import { RowReader } from './rows.js';

/**
 * The processor of `silkline crawl`: it follows a site's links and gives rows, but passes over what the site disowns or
 * repeats. Its options are plain data, so that worker threads can build it too.
 */
export class SiteProcessor implements PageProcessor {
  readonly #links: LinkFilter;
  readonly #rows: RowReader;
  readonly #options: SiteProcessorOptions;

  constructor(options: SiteProcessorOptions = {}) {
    checkOptions(options);
    this.#links = new LinkFilter(options);
    this.#rows = new RowReader(options);
    this.#options = { ...options };
  }

  /** The fields of every row, in order. */
  get fieldNames(): string[] {
    return [...new Set(['url', 'depth', 'status', 'title', ...this.#rows.fieldNames])];
  }

  getSite(): Site {
    return Site.me().setStayOnSite(true).setFollowStartRedirects(true);
  }

  /** What learns the worthless shapes of URL. A processor that wraps this one should pass it on. */
  getSupervisor(): Supervisor {
    return new SiteSupervisor(this.#links, this.#options.allPages ?? false);
  }

  process(page: Page): void {
    if (page.getRequest().getExtra(ALL_PAGES) ?? this.#options.allPages) {
      this.#putRows(page, this.#readRows(page));
      this.#follow(page, findLinks(page), true);
    } else this.#judge(page);
  }

  #judge(page: Page): void {
    const request = page.getRequest();
    const { href, origin } = request.address;
    const marks = marksOf(page);
    const ignored = [
      ...new Set([...(request.getExtra<Mark[] | undefined>(IGNORED_MARKS) ?? []), ...(isStart(request) ? marks : [])]),
    ];
    const heeds = (mark: Mark): boolean => marks.includes(mark) && !ignored.includes(mark);
    const flaw = heeds('noindex') ? 'noindex' : isFeed(page) && !isStart(request) ? 'feed' : undefined;
    const { choosesPages, fieldNames } = this.#rows;
    const rows = flaw && !choosesPages && !this.#links.isNamed(href) ? [] : this.#readRows(page);
    if (flaw && rows.length === 0) page.skipLink(href, flaw);
    this.#putRows(page, rows);
    const identity = rows.length > 0 ? identityOf(page, rows, fieldNames) : undefined;
    if (identity) page.setIdentity(identity);

    const isAskedFor = (choosesPages && rows.length > 0) || this.#options.follow?.length;
    if (heeds('nofollow') && !isAskedFor) page.skipLink(href, 'nofollow');
    else this.#follow(page, findLinks(page), false);
    // The row that this page does not give may be at its canonical URL alone.
    const canonical = flaw && rows.length === 0 ? canonicalOf(page) : undefined;
    if (canonical?.startsWith(`${origin.href}/`)) this.#follow(page, [canonical], false);
    annotateLinks(page, ignored);
  }

  #readRows(page: Page): Fields[] {
    return this.#rows.read(page, () => page.skipLink(page.getRequest().address.href, 'ambiguous-number'));
  }

  #putRows(page: Page, rows: readonly Fields[]): void {
    const request = page.getRequest();
    for (const row of rows) {
      const fields: Fields = {
        url: request.address.href,
        depth: request.getDepth(),
        status: page.getStatusCode(),
        ...row,
      };
      if (this.#options.each) page.addItem(fields);
      else for (const name in fields) page.putField(name, fields[name]);
    }
  }

  #follow(page: Page, found: string[], allPages: boolean): void {
    const request = page.getRequest();
    const hasLogin = request.getExtra(LOGIN) === true || hasCredentials(page.init.site, request);
    page.addTargetRequests(this.#links.choose(page, found, { allPages, hasLogin }));
  }
}

/** Notes on each link within the site what the judgement of its page needs to know. */
function annotateLinks(page: Page, ignored: readonly Mark[]): void {
  const { site } = page.getRequest().address.origin;
  const seeks = page.getRequest().getExtra(SEEK_NOFOLLOW) && page.isHtml();
  const nofollow = seeks ? page.getHtml().css('a[rel~=nofollow]').linkTargets() : [];
  if (ignored.length === 0 && nofollow.length === 0) return;
  const doubted = new Set(nofollow);
  for (const link of page.getTargetRequests()) {
    if (link.address.origin.site !== site) continue;
    if (ignored.length > 0) link.putExtra(IGNORED_MARKS, ignored);
    if (doubted.has(link.getUrl())) link.putExtra(NOFOLLOW_LINK, true);
  }
}
