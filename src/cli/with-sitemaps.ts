import type { PageProcessor } from '../core/contracts.js';
import { UsageError } from '../core/errors.js';
import type { Page } from '../core/page.js';
import { loadSource } from '../loader/load-spider.js';
import { SitemapProcessor } from '../processor/sitemap/sitemap-processor.js';
import { compileUrlPattern } from '../processor/url-pattern.js';

/** Leaves out the listed pages in which no `--follow` pattern is found. Further sitemaps are always read. */
class NarrowedSitemaps extends SitemapProcessor {
  readonly #patterns: RegExp[];

  constructor(inner: PageProcessor, follow: string[]) {
    super(inner);
    this.#patterns = follow.map(compileUrlPattern);
  }

  override async process(page: Page): Promise<void> {
    await super.process(page);
    if (page.getRequest().data.linksOnly !== 'sitemap') return;
    const requests = page.getTargetRequests();
    for (const request of requests.splice(0)) {
      const isSitemap = request.data.linksOnly === 'sitemap';
      if (isSitemap || this.#patterns.some((pattern) => pattern.test(request.address.href))) requests.push(request);
    }
  }
}

/** The spider module of `--sitemap`: it puts the sitemap reader around another module's processor, on any thread. */
export default async function withSitemaps(module: string, args: unknown[], follow: string[]): Promise<PageProcessor> {
  const source = await loadSource(module, args);
  if (source.kind === 'processor')
    return follow.length > 0 ? new NarrowedSitemaps(source.processor, follow) : new SitemapProcessor(source.processor);
  throw new UsageError(
    `--sitemap needs a file that exports a processor; for a ${source.kind}, use SitemapProcessor in the file`,
  );
}
