// The process that multi-page.test.ts kills: its arguments are the start URL, the state folder and the output file.
import { FileCacheQueueScheduler, JsonLinesPipeline, OOSpider, Site } from 'silkline';
import { Article } from './article.js';

const [url, state, output] = process.argv.slice(2);
await OOSpider.create(Site.me(), Article)
  .setScheduler(new FileCacheQueueScheduler(state))
  .addPipeline(new JsonLinesPipeline(output))
  .setSpiderListeners([{ onSuccess: (request) => console.log(request.getUrl()) }])
  .addUrl(url)
  .thread(2)
  .run();
