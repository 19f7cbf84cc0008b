// A decorated class says which pages to follow and what to take from them. The field types convert the text.
import {
  ExtractBy,
  ExtractByUrl,
  type HasKey,
  HelpUrl,
  OOSpider,
  type PageModelPipeline,
  Site,
  TargetUrl,
} from 'silkline';
import { startDemoSite } from './demo-site.js';

@TargetUrl('*/products/\\d+')
@HelpUrl('*/products\\?page=\\d+')
class Product implements HasKey {
  @ExtractByUrl('/products/(\\d+)')
  id!: number;

  @ExtractBy('//h1/text()', { notNull: true })
  name!: string;

  @ExtractBy("//p[@class='price']/regex('[0-9.]+')")
  price!: number;

  key(): string {
    return `product-${this.id}`;
  }
}

class PriceList implements PageModelPipeline<Product> {
  total = 0;

  process(product: Product): void {
    this.total += product.price;
    console.log(`${product.key()}: ${product.name} costs ${product.price}`);
  }
}

const site = await startDemoSite();
const prices = new PriceList();
await OOSpider.create(Site.me(), prices, Product).addUrl(site.url).run();
site.close();

console.log(`Total: ${prices.total}`);
