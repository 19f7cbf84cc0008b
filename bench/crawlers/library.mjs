// Silkline as a library. Usage: library.mjs <url> <output> [options as JSON]
import { writeFileSync } from 'node:fs';
import * as silkline from 'silkline';
import BenchProcessor from './processor.mjs';

const [start, output, json = '{}'] = process.argv.slice(2);
const {
  workers,
  state,
  redis,
  scheduler = {},
  pipeline = 'JsonLinesPipeline',
  threads = 32,
  hostConcurrency,
  maxPages,
  middleware,
  login,
  statsTo,
} = JSON.parse(json);

const spider = silkline.Spider.create(new BenchProcessor()).addUrl(start).thread(threads);
if (redis) spider.setScheduler(new silkline.RedisScheduler(redis.url, { ...scheduler, name: redis.name }));
else if (state) spider.setScheduler(new silkline.FileCacheQueueScheduler(state, scheduler));
else spider.setScheduler(new silkline.QueueScheduler(scheduler));
const { JsonLinesPipeline, CsvPipeline, JsonFilePipeline, SqlPipeline } = silkline;
const Output = { JsonLinesPipeline, CsvPipeline, JsonFilePipeline, SqlPipeline }[pipeline];
spider.addPipeline(new Output(pipeline === 'SqlPipeline' ? { url: output, table: 'items' } : output));
if (workers) spider.setWorkers({ ...workers, module: new URL('processor.mjs', import.meta.url) });
if (middleware) spider.addMiddleware({ intercept: (request, next) => next(request.clone().addHeader('x-key', 'k')) });
if (login) {
  const form = { url: new URL('/login', start).href, fields: { user: 'a', password: 'not-a-secret' } };
  spider.addMiddleware(new silkline.LoginMiddleware({ ...form, isLoggedIn: (page) => page.getStatusCode() !== 401 }));
}
if (hostConcurrency) spider.getSite().setHostConcurrency(hostConcurrency);
if (maxPages) spider.setMaxPages(maxPages);

const stats = await spider.run();
if (statsTo) writeFileSync(statsTo, JSON.stringify(stats));
