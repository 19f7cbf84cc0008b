// A JSON API that hands out its products a few at a time, with a cursor for the rest.
import { type Page, type PageProcessor, Request, Spider } from 'silkline';
import { startDemoSite } from './demo-site.js';

class ApiProcessor implements PageProcessor {
  process(page: Page): void {
    const json = page.getJson();
    for (const product of json.jsonPath('$.products[*]').nodes()) {
      page.addItem({ name: product.jsonPath('$.name'), price: Number(product.jsonPath('$.price').get()) });
    }
    const cursor = json.jsonPath('$.next').get();
    if (cursor !== null) page.addTargetRequest(new Request(`?cursor=${encodeURIComponent(cursor)}`).keepDepth());
  }
}

const site = await startDemoSite();
const spider = Spider.create(new ApiProcessor()).addUrl(`${site.url}/api/products`);
for await (const product of spider.items()) console.log(JSON.stringify(product.getAll()));
site.close();

console.log(`${spider.getPageCount()} pages`);
