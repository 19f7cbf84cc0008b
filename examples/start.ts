// `npm start`: crawls the bundled site to a level limit, into SQLite, and shows what it found.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  CollectorPipeline,
  FileCacheQueueScheduler,
  type Page,
  type PageProcessor,
  Spider,
  SqlPipeline,
} from 'silkline';
import { startDemoSite } from './demo-site.js';

class TitleProcessor implements PageProcessor {
  process(page: Page): void {
    page.putField('url', page.getUrl());
    page.putField('depth', page.getRequest().getDepth());
    page.putField('title', page.getHtml().xpath('//title/text()'));
    page.addTargetRequests(page.getHtml().links().all());
  }
}

const site = await startDemoSite();
const folder = mkdtempSync(join(tmpdir(), 'silkline-demo-'));
const database = join(folder, 'pages.db');
const found = new CollectorPipeline();

const stats = await Spider.create(new TitleProcessor())
  .addUrl(site.url)
  .setScheduler(new FileCacheQueueScheduler(join(folder, 'state'), { levelLimit: 3 }))
  .addPipeline(new SqlPipeline({ url: `sqlite:${database}`, table: 'pages' }))
  .addPipeline(found)
  .thread(4)
  .run();
site.close();

console.table(found.getCollected().map((item) => item.getAll()));
console.log(`${stats.pages} pages within 3 levels, and ${stats.skipped.depth} links beyond them.`);
console.log(`The rows are in table "pages" of ${database}`);
