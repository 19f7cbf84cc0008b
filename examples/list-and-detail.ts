// A list page passes what it knows to its detail pages, in each request's extras.
import { CollectorPipeline, type Page, type PageProcessor, QueueScheduler, Request, Spider } from 'silkline';
import { startDemoSite } from './demo-site.js';

class ShopProcessor implements PageProcessor {
  process(page: Page): void {
    const html = page.getHtml();
    const listedOn = page.getRequest().getExtra<string | undefined>('listedOn');
    if (listedOn !== undefined) {
      page.putField('name', html.css('h1', 'text'));
      page.putField('price', html.css('.price', 'text'));
      page.putField('listedOn', listedOn);
      return;
    }
    const heading = html.css('h1', 'text').get();
    for (const url of html.css('li.product').links().all()) {
      page.addTargetRequest(new Request(url).putExtra('listedOn', heading));
    }
    // The next page of a list is no deeper than this one, so a level limit of 2 reaches every product.
    const next = html.css('a[rel=next]', 'href').get();
    if (next) page.addTargetRequest(new Request(next).keepDepth());
  }
}

const site = await startDemoSite();
const products = new CollectorPipeline();
await Spider.create(new ShopProcessor())
  .addUrl(`${site.url}/products?page=1`)
  .setScheduler(new QueueScheduler({ levelLimit: 2 }))
  .addPipeline(products)
  .run();
site.close();

for (const product of products.getCollected()) console.log(JSON.stringify(product.getAll()));
