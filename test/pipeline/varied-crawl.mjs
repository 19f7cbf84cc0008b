// Crawls the paginated site into several formats at once. Every tenth page brings a new field.
import { join } from 'node:path';
import {
  CsvPipeline,
  FileCacheQueueScheduler,
  FolderPipeline,
  FormatPipeline,
  JsonArrayPipeline,
  Spider,
} from 'silkline';

const [url, dir] = process.argv.slice(2);
const xml = {
  header: '<?xml version="1.0"?>\n<rows>\n',
  row: (item) => `<n>${item.get('n')}</n>\n`,
  footer: '</rows>\n',
};
await Spider.create({
  process(page) {
    for (const n of page.getHtml().css('li', 'text').all())
      page.addItem({ n: Number(n), [`f${Math.floor(n / 90)}`]: 'x' });
    page.addTargetRequests(page.getHtml().links().all());
  },
})
  .addUrl(`${url}/list/0`)
  .setScheduler(new FileCacheQueueScheduler(join(dir, 'state')))
  .addPipeline(new FormatPipeline(join(dir, 'o.xml'), xml))
  .addPipeline(new JsonArrayPipeline(join(dir, 'o.json')))
  .addPipeline(new CsvPipeline(join(dir, 'o.csv')))
  .addPipeline(new FolderPipeline(join(dir, 'rows')))
  // The kill comes after the files are written and before the commit, unless it has come from outside already.
  .addPipeline({
    process() {},
    flush(pages) {
      if (pages.length > 0 && process.env.DIE) process.kill(process.pid, 'SIGKILL');
    },
  })
  .run();
