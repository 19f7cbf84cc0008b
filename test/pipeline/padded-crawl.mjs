// Crawls the paginated site into the target, in rows so long that the output grows much faster than the state.
import { CsvPipeline, FileCacheQueueScheduler, JsonLinesPipeline, Spider, SqlPipeline } from 'silkline';

const [url, state, target] = process.argv.slice(2);
const Output = target.endsWith('.csv') ? CsvPipeline : JsonLinesPipeline;
const spider = Spider.create({
  process(page) {
    for (const n of page.getHtml().css('li', 'text').all()) page.addItem({ n: Number(n), padding: 'x'.repeat(10_000) });
    page.addTargetRequests(page.getHtml().links().all());
  },
});
await spider
  .addUrl(`${url}/list/0`)
  .setScheduler(new FileCacheQueueScheduler(state))
  .addPipeline(target.startsWith('sqlite:') ? new SqlPipeline({ url: target }) : new Output(target))
  .run()
  .catch((error) => {
    console.error(`${error.code}: ${error.message}`);
    process.exitCode = 1;
  });
