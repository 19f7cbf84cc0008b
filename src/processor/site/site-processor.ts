import type { PageProcessor } from '../../core/contracts.js';
import type { Page } from '../../core/page.js';
import { Site } from '../../core/site.js';
import { LinkFilter } from './links/link-filter.js';
import { hasCredentials } from '../../core/web/logout.js';
import { checkOptions, type SiteProcessorOptions } from './options.js';
import { RowReader } from './rows.js';

/** The processor of `silkline crawl`. Its options are plain data, so that worker threads can build it too. */
export class SiteProcessor implements PageProcessor {
  readonly #links: LinkFilter;
  readonly #rows: RowReader;
  readonly #allPages: boolean;

  constructor(options: SiteProcessorOptions = {}) {
    checkOptions(options);
    this.#links = new LinkFilter(options);
    this.#rows = new RowReader(options);
    this.#allPages = options.allPages ?? false;
  }

  /** The fields of every row, in order. */
  get fieldNames(): string[] {
    return [...new Set(['url', 'depth', 'status', 'title', ...this.#rows.fieldNames])];
  }

  getSite(): Site {
    return Site.me().setStayOnSite(true);
  }

  process(page: Page): void {
    const request = page.getRequest();
    const place = { url: request.address.href, depth: request.getDepth(), status: page.getStatusCode() };
    for (const row of this.#rows.read(page, () => {})) page.addItem({ ...place, ...row });
    const hasLogin = hasCredentials(page.init.site, request);
    page.addTargetRequests(this.#links.linksOf(page, { allPages: this.#allPages, hasLogin }));
  }
}
