// The crawl of accounted.test.ts. As a program, it prints its statistics or its error: accounted-crawl.mjs <options as JSON>
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  createLogger,
  FileCacheQueueScheduler,
  JsonLinesPipeline,
  RedisPipeline,
  RedisScheduler,
  Site,
  Spider,
  SqlPipeline,
} from 'silkline';

export function accountedSpider({ url, threads }) {
  const site = Site.me().setRetrySleepTime(5).setMaxRedirects(6);
  const process = (page) => {
    if (page.getRawText() === 'broken') throw new Error('cannot read it');
    const { pathname, search } = new URL(page.getUrl().get());
    const path = pathname.replace('/copy/', '/p/') + search;
    page.setIdentity(path);
    page.addItem({ path });
    page.addTargetRequests(page.getHtml().links().all());
  };
  return Spider.create({ getSite: () => site, process })
    .setLogger(createLogger({ level: 'silent' }))
    .thread(threads)
    .addUrl(url);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const {
    dir,
    redis,
    scheduler,
    list = redis,
    trackChanges,
    diesOnceWritten,
    ...options
  } = JSON.parse(process.argv[2]);
  const spider = accountedSpider(options)
    .setScheduler(
      redis
        ? new RedisScheduler(redis.url, { ...scheduler, name: redis.name, leaseTime: 1000 })
        : new FileCacheQueueScheduler(join(dir, 'state'), scheduler),
    )
    .addPipeline(new SqlPipeline({ url: `sqlite:${join(dir, 'items.db')}`, table: 'items', trackChanges }))
    .addPipeline(list ? new RedisPipeline(list) : new JsonLinesPipeline(join(dir, 'items.jsonl')))
    .addPipeline({
      process() {},
      flush(pages) {
        if (pages.some(({ url }) => url === diesOnceWritten)) process.kill(process.pid, 'SIGKILL');
      },
    });
  console.log(JSON.stringify(await spider.run().catch(({ code, stack }) => ({ code, stack }))));
}
