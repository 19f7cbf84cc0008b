// One worker process: worker.mjs <WorkerSetup as JSON>. It prints its statistics as JSON.
import {
  CsvPipeline,
  JsonLinesPipeline,
  RedisPipeline,
  RedisScheduler,
  Spider,
  SqlPipeline,
} from '../../dist/index.js';

const PIPELINES = { CsvPipeline, JsonLinesPipeline, SqlPipeline };

const { url, start, scheduler, threads = 4, outageWait, pipeline, diesOn, blocks } = JSON.parse(process.argv[2]);

const spider = Spider.create({
  process(page) {
    const path = new URL(page.getUrl().get()).pathname;
    if (path === diesOn) process.kill(process.pid, 'SIGKILL');
    if (path === blocks?.path) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, blocks.time);
    page.addItem({ path, pid: process.pid });
    page.addTargetRequests(page.getHtml().links().all());
  },
})
  .setScheduler(new RedisScheduler(url, { name: 'crawl', ...scheduler }))
  .addPipeline(pipeline ? new PIPELINES[pipeline[0]](pipeline[1]) : new RedisPipeline({ url, name: 'crawl' }))
  .thread(threads);
if (start) spider.addUrl(start);
if (outageWait) spider.setOutageWait(outageWait);

try {
  console.log(JSON.stringify(await spider.run()));
} catch (error) {
  console.error(`${error.code}: ${error.message}`);
  process.exitCode = 1;
}
