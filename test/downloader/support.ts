import { connect, isIP, type LookupFunction } from 'node:net';
import {
  AxiosDownloader,
  createLogger,
  type Downloader,
  type Page,
  type PageError,
  Request,
  Site,
  Spider,
} from 'silkline';
import { followAll } from '../support/crawl.js';

export interface Setup {
  site?: Site;
  threads?: number;
  downloader?: Downloader;
  /** Default: follows every link. */
  process?: (page: Page) => unknown;
}

export const quickSite = () => Site.me().setRetrySleepTime(10);

/** Crawls quietly, and returns all that a test may want to look at. */
export async function crawl(starts: string | Request | (string | Request)[], setup: Setup = {}) {
  const { site = quickSite(), threads = 1, downloader, process = followAll } = setup;
  const pages: Page[] = [];
  const errors: PageError[] = [];
  const successes: Request[] = [];
  const spider = Spider.create({
    getSite: () => site,
    process(page) {
      pages.push(page);
      return process(page);
    },
  })
    .setLogger(createLogger({ level: 'silent' }))
    .setSpiderListeners([
      { onError: (_, error) => errors.push(error), onSuccess: (request) => successes.push(request) },
    ])
    .addPipeline({ process() {} })
    .addRequest(...[starts].flat().map((start) => (typeof start === 'string' ? new Request(start) : start)))
    .thread(threads);
  if (downloader) spider.setDownloader(downloader);
  const stats = await spider.run();
  const paths = pages.map((page) => new URL(page.getUrl().get()!).pathname);
  return {
    stats,
    pages,
    paths,
    errors,
    successes,
    codes: errors.map((error) => error.code),
    text: pages[0]?.getRawText(),
  };
}

/**
 * A made-up network. Names resolve as `names` says, and every connection, whatever address it is for, goes to
 * 127.0.0.1: to its own port, or the one that `ports` gives. No packet leaves loopback.
 */
export function stubNetwork(
  names: (name: string) => string | string[] | undefined,
  ports: Record<number, number> = {},
  ca?: string,
) {
  const dialled: string[] = [];
  const looked: string[] = [];
  const lookup: LookupFunction = (name, _, callback) => {
    looked.push(name);
    const found = [names(name) ?? []].flat().map((address) => ({ address, family: isIP(address) }));
    callback(found.length > 0 ? null : Object.assign(new Error(`ENOTFOUND ${name}`), { code: 'ENOTFOUND' }), found);
  };
  const downloader = new AxiosDownloader({
    ca,
    lookup,
    connect(address, port) {
      dialled.push(address);
      return connect(ports[port] ?? port, '127.0.0.1');
    },
  });
  return { downloader, dialled, looked };
}

/** An address that is reserved for documentation, and so stands for a public one. */
export const PUBLIC = '203.0.113.7';

export const range = (length: number) => Array.from({ length }, (_, index) => index);

export const gapsOf = (hits: readonly { at: number }[]) => hits.slice(1).map((hit, index) => hit.at - hits[index].at);
