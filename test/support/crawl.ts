import { CollectorPipeline, createLogger, type Page, type Scheduler, Site, Spider } from 'silkline';

export interface CrawlSetup {
  scheduler?: Scheduler;
  threads?: number;
  site?: Site;
  /** Queues the page's links. Default: all of them. */
  follow?: (page: Page) => unknown;
}

export const followAll = (page: Page) => page.addTargetRequests(page.getHtml().links().all());

/** A quiet spider that makes one item of each page: its path and depth. */
export function recordingSpider({ scheduler, threads = 1, site = Site.me(), follow = followAll }: CrawlSetup = {}) {
  const collector = new CollectorPipeline();
  const spider = Spider.create({
    getSite: () => site,
    process(page) {
      const { pathname, search } = new URL(page.getUrl().get()!);
      page.putField('path', pathname + search);
      page.putField('depth', page.getRequest().getDepth());
      return follow(page);
    },
  })
    .setLogger(createLogger({ level: 'silent' }))
    .addPipeline(collector)
    .thread(threads);
  if (scheduler) spider.setScheduler(scheduler);
  const paths = () => collector.getCollected().map((item) => item.get<string>('path'));
  /** Such as "/t0:0 /t1:1". */
  const depths = () =>
    collector
      .getCollected()
      .map((item) => `${item.get<string>('path')}:${item.get<number>('depth')}`)
      .join(' ');
  return { spider, collector, paths, depths };
}
