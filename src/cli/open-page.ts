import { existsSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { UsageError } from '../core/errors.js';
import { Page } from '../core/page.js';
import { Request } from '../core/request.js';
import { SilklineError } from '../base/errors.js';
import { Spider } from '../spider.js';
import { blaming } from '../core/checks.js';
import { refuse } from './flag-checks.js';
import type { FetchFlags } from './flags/fetching.js';
import { applyFetchFlags } from './setup/fetching.js';
import { problemWithUrl, quote, startsAsHostName, startsAsUrl } from '../core/web/url-check.js';

const TYPES: Record<string, string> = {
  '.json': 'application/json',
  '.xml': 'application/xml',
  '.rss': 'application/xml',
  '.atom': 'application/xml',
};

const REDIRECTS = [301, 302, 303, 307, 308];
const ANY_FINAL_STATUS = Array.from({ length: 800 }, (_, index) => 200 + index).filter(
  (status) => !REDIRECTS.includes(status),
);

/** One page as a processor would get it, whatever its status, from a URL or from a saved file. */
export async function openPage(source: string, flags: FetchFlags): Promise<Page> {
  let page: Page | undefined;
  let warning = 'the page was skipped';
  const spider = new Spider({ process: (fetched) => (page = fetched) });
  const ignore = (): void => {};
  spider.setLogger({ error: ignore, warn: (message) => (warning = message), info: ignore, debug: ignore });
  await applyFetchFlags(spider, flags);
  spider.getSite().setAcceptStatCode(ANY_FINAL_STATUS);

  if (!startsAsUrl(source) && existsSync(source)) {
    refuse(flags, ['browser'], 'needs a URL, not a file');
    const body = blaming(source, () => readFileSync(source));
    const headers = { 'content-type': TYPES[extname(source).toLowerCase()] ?? 'text/html' };
    return new Page(new Request('http://localhost/').putExtra('depth', 1), { body, headers, site: spider.getSite() });
  }
  const isMeantAsUrl = source.includes('://') || (startsAsHostName(source) && !/\.(?:x?html?|xml|json)$/i.test(source));
  const problem = isMeantAsUrl ? problemWithUrl(source) : `there is no file ${quote(source)}`;
  if (problem) throw new UsageError(problem);
  await spider.get(source).finally(() => spider.close());
  if (!page) throw new SilklineError('SKIPPED', warning);
  return page;
}
