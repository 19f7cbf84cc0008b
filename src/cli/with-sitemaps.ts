import type { PageProcessor } from '../core/contracts.js';
import { UsageError } from '../core/errors.js';
import { loadSource } from '../loader/load-spider.js';
import { SitemapProcessor, type SitemapProcessorOptions } from '../processor/sitemap/sitemap-processor.js';

/** The spider module of `--sitemap`: it puts the sitemap reader around another module's processor, on any thread. */
export default async function withSitemaps(
  module: string,
  args: unknown[],
  options: SitemapProcessorOptions,
): Promise<PageProcessor> {
  const source = await loadSource(module, args);
  if (source.kind === 'processor') return new SitemapProcessor(source.processor, options);
  throw new UsageError(
    `--sitemap needs a file that exports a processor; for a ${source.kind}, use SitemapProcessor in the file`,
  );
}
