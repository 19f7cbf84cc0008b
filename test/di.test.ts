import { setTimeout as sleep } from 'node:timers/promises';
import {
  CollectorPipeline,
  Database,
  Downloader,
  Logger,
  Page,
  PageProcessor,
  Pipeline,
  QueueScheduler,
  type Request,
  type ResultItems,
  Scheduler,
  SqlPipeline,
} from 'silkline';
import { Container, createSpider, inject, injectable, postConstruct, preDestroy } from 'silkline/di';
import { expect, test, vi } from 'vitest';
import { numbersIn, silent, upTo } from './pipeline/support.js';
import { DATABASE_KINDS, freshDatabase, hasDatabase } from './support/databases.js';
import { servePaginatedSite } from './support/sites.js';

@injectable()
class ListProcessor implements PageProcessor {
  process(page: Page) {
    for (const n of page.getHtml().css('li', 'text').all()) page.addItem({ n: Number(n) });
    page.addTargetRequests(page.getHtml().links().all());
  }
}

@injectable()
class EvenPipeline implements Pipeline {
  constructor(private readonly database: Database) {}

  @postConstruct()
  async setUp() {
    await this.database.sql`CREATE TABLE odd (n integer)`;
  }

  async process(item: ResultItems) {
    if (item.get<number>('n') % 2 === 0) return;
    await this.database.sql`INSERT INTO odd VALUES (${item.get('n')})`;
    item.setSkip(true);
  }
}

function listContainer(parent?: Container) {
  const container = new Container({ parent });
  container.bind(PageProcessor).to(ListProcessor);
  return container;
}

for (const kind of DATABASE_KINDS) {
  test.runIf(hasDatabase(kind))(
    `pipelines share one ${kind} binding, in the order bound, and it is closed at the end`,
    async () => {
      const [db, site] = await Promise.all([freshDatabase(kind), servePaginatedSite(2)]);
      const database = new Database(db.url);
      const close = vi.spyOn(database, 'close');
      const container = listContainer();
      container.bind(Database).toConstantValue(database);
      container.bind(Pipeline).to(EvenPipeline);
      container
        .bind(Pipeline)
        .toResolvedValue((shared: Database) => new SqlPipeline({ database: shared, table: 'even' }), [Database]);
      await (await createSpider(container)).addUrl(`${site.url}/list/0`).run();
      expect(numbersIn(await db.rows('even'))).toEqual(upTo(9).map((n) => 2 * n));
      expect(numbersIn(await db.rows('odd'))).toEqual(upTo(9).map((n) => 2 * n + 1));
      expect(close).toHaveBeenCalledOnce();
    },
  );
}

test('the scheduler, downloader and logger can be bound, asynchronously too, and a parent keeps its services', async () => {
  const site = await servePaginatedSite(0);
  const warnings: string[] = [];
  const collector = new CollectorPipeline();
  const parent = new Container();
  parent.bind(Pipeline).toConstantValue(collector);
  parent.bind(Logger).toConstantValue({ ...(silent as Console), warn: (message: string) => warnings.push(message) });
  const container = listContainer(parent);
  container.bind(Scheduler).toDynamicValue(() => sleep(10, new QueueScheduler({ levelLimit: 2 })));
  container.bind(Downloader).toConstantValue({
    download: (request: Request) =>
      new Page(request, {
        status: request.getUrl().endsWith('/gone') ? 404 : 200,
        body: '<li>7</li><a href="x/"></a><a href="/gone"></a>',
      }),
  });
  await (await createSpider(container)).addUrl(`${site.url}/`).run();
  expect([collector.getCollected().length, site.hits, parent.isBound(Logger)]).toEqual([2, [], true]);
  expect(warnings).toEqual([expect.stringContaining('/gone')]);
});

test('shutdown runs in order, each step after the last has ended, and goes on after one throws', async () => {
  const site = await servePaginatedSite(1);
  const events: string[] = [];
  const slowly = (event: string, time: number) => sleep(time).then(() => events.push(event));

  @injectable('Singleton')
  class Socket {
    @preDestroy()
    end() {
      events.push('socket');
    }
  }
  @injectable('Singleton')
  class Client {
    @inject(Socket) socket!: Socket;
    @preDestroy()
    async end() {
      await slowly('client', 20);
      throw new Error('client failed');
    }
  }
  @injectable('Singleton')
  class Uploader implements Pipeline {
    constructor(readonly client: Client) {}
    process() {}
    close = () => slowly('pipeline closed', 60);
    @preDestroy()
    async end() {
      await slowly('pipeline', 40);
    }
  }
  class NotingScheduler extends QueueScheduler {
    override close() {
      events.push('scheduler closed');
      return super.close();
    }
  }

  const container = listContainer();
  container.bind(Socket).toSelf();
  container.bind(Client).toSelf();
  container.bind(Pipeline).to(Uploader);
  container.bind(Scheduler).toConstantValue(new NotingScheduler());
  container.bind(Downloader).toConstantValue({
    download: (request: Request) => new Page(request),
    close: () => slowly('downloader closed', 50),
  });
  await expect((await createSpider(container)).addUrl(site.url).run()).rejects.toThrow('client failed');
  expect(events).toEqual(['pipeline closed', 'scheduler closed', 'downloader closed', 'pipeline', 'client', 'socket']);
});

test('what was set up is released when a later set-up fails', async () => {
  const release = vi.fn();
  const container = listContainer();
  container.bind(Logger).toConstantValue(silent).onDeactivation(release);
  container.bind(Pipeline).toDynamicValue(() => Promise.reject(new Error('no such bucket')));
  await expect(createSpider(container)).rejects.toThrow('no such bucket');
  expect(release).toHaveBeenCalledOnce();
});

test('a missing or doubled binding is one line that names it', async () => {
  const messageFor = (container: Container) => createSpider(container).catch((error: Error) => error.message);
  expect(await messageFor(new Container())).toBe(
    'the container has no binding for PageProcessor, which a spider needs; add container.bind(PageProcessor)',
  );
  const container = listContainer();
  container.bind(Pipeline).to(EvenPipeline);
  expect(await messageFor(container)).toBe(
    'the container has no binding for Database, which Pipeline needs; add container.bind(Database)',
  );
  container.bind(PageProcessor).to(ListProcessor);
  expect(await messageFor(container)).toMatch(
    /^the container has several bindings for PageProcessor, which a spider needs; [^\n]+$/,
  );
});
