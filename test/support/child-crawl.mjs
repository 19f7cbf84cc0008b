// A resumable crawl of a test site in a process of its own. Usage: child-crawl.mjs <options as JSON>
import { isMainThread } from 'node:worker_threads';
import { CsvPipeline, FileCacheQueueScheduler, JsonLinesPipeline, Spider, SqlPipeline } from 'silkline';

/** An item for each `li`, or else one for the page's title. */
export default class NumbersProcessor {
  process(page) {
    const html = page.getHtml();
    const numbers = html.css('li', 'text').all();
    for (const n of numbers.length > 0 ? numbers : [html.css('title', 'text').get()]) page.addItem({ n: Number(n) });
    page.addTargetRequests(html.links().all());
  }
}

if (isMainThread) {
  const { url, state, scheduler, output, workers } = JSON.parse(process.argv[2]);
  const spider = Spider.create(new NumbersProcessor())
    .setScheduler(new FileCacheQueueScheduler(state, scheduler))
    .thread(16);
  if (output.endsWith('.jsonl')) spider.addPipeline(new JsonLinesPipeline(output));
  else if (output.endsWith('.csv')) spider.addPipeline(new CsvPipeline(output));
  else spider.addPipeline(new SqlPipeline({ url: output, table: 'items' }));
  if (workers) spider.setWorkers({ count: workers, module: import.meta.url });
  console.log(JSON.stringify(await spider.addUrl(url).run()));
}
