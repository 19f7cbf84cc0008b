// Renders a list of pages. Usage: silkline.mjs <package entry> <list> <concurrency> <output>
import { readFileSync } from 'node:fs';

const [entry, list, concurrency, output] = process.argv.slice(2);
const { BrowserDownloader, JsonLinesPipeline, Spider } = await import(entry);

await Spider.create({
  process: (page) => page.addItem({ url: page.getUrl().get(), title: page.getHtml().css('title', 'text').get() }),
})
  .setDownloader(new BrowserDownloader())
  .addPipeline(new JsonLinesPipeline(output))
  .startUrls(readFileSync(list, 'utf8').split('\n'))
  .thread(Number(concurrency))
  .run();
