// One spider, into SQLite or PostgreSQL: only the binding of Database differs.
// npm run example examples/databases.ts [postgres://user@localhost/shop]
import { Database, type Page, PageProcessor, Pipeline, type ResultItems, SqlPipeline } from 'silkline';
import { Container, createSpider, inject, injectable, postConstruct } from 'silkline/di';
import { startDemoSite } from './demo-site.js';

@injectable()
class ShopProcessor implements PageProcessor {
  process(page: Page): void {
    const html = page.getHtml();
    page.addTargetRequests(html.links().regex('.*/products.*').all());
    const price = html.css('.price', 'text').regex('[\\d.]+').get();
    if (price) page.addItem({ name: html.css('h1', 'text'), price: Number(price) });
  }
}

/** A page can come twice after a crash, so a pipeline of your own should write in a way that can be repeated. */
@injectable()
class BargainPipeline implements Pipeline {
  constructor(@inject(Database) private readonly database: Database) {}

  @postConstruct()
  async createTable(): Promise<void> {
    await this.database.sql`CREATE TABLE IF NOT EXISTS bargains (name text PRIMARY KEY)`;
  }

  async process(item: ResultItems): Promise<void> {
    if (item.get<number>('price') >= 15) return;
    await this.database.sql`INSERT INTO bargains VALUES (${item.get('name')}) ON CONFLICT DO NOTHING`;
  }
}

const database = new Database(process.argv[2] ?? 'sqlite:shop.db');

const container = new Container();
container.bind(Database).toConstantValue(database);
container.bind(PageProcessor).to(ShopProcessor);
container.bind(Pipeline).to(BargainPipeline);
container
  .bind(Pipeline)
  .toResolvedValue((database: Database) => new SqlPipeline({ database, table: 'products', key: ['name'] }), [Database]);

const site = await startDemoSite();
const spider = await createSpider(container);
await spider.addUrl(`${site.url}/products?page=1`).run();
site.close();

const bargains = await database.sql<{ name: string; price: number }>`
  SELECT name, price FROM products JOIN bargains USING (name) ORDER BY price`;
for (const { name, price } of bargains) console.log(`${name}: ${price}`);
await database.close();
