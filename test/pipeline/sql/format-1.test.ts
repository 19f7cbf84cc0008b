import { copyFileSync } from 'node:fs';
import { Downloader, Page, PageProcessor, Pipeline, type Request, SiteProcessor, SqlPipeline } from 'silkline';
import { Container, createSpider } from 'silkline/di';
import { expect, test } from 'vitest';
import { freshDatabase } from '../../support/databases.js';
import { pageOf } from '../../support/server.js';
import { silent } from '../support.js';
import { changesIn } from './support.js';

// The fixture is what the first release wrote for a front page and /p0 to /p4, each of which cost $19.
const ORIGIN = 'http://127.0.0.1:22078';
const TONIGHT: Record<string, string> = {
  '/': pageOf('Shop', ['/p0', '/p1', '/p2', '/p5']),
  ...Object.fromEntries(['/p0', '/p1', '/p3', '/p5'].map((path) => [path, `${pageOf(path)}<p>$19`])),
  '/p2': `${pageOf('/p2')}<p>$91`,
};

async function crawlInto(table: string, key: string[], trackChanges: boolean) {
  const db = await freshDatabase('sqlite');
  copyFileSync(new URL('../../fixtures/sql/format-1.db', import.meta.url), db.url.slice('sqlite:'.length));
  const container = new Container();
  container.bind(PageProcessor).toConstantValue(new SiteProcessor({ css: ['price=p'] }));
  container.bind(Pipeline).toConstantValue(new SqlPipeline({ url: db.url, table, key, trackChanges }));
  container.bind(Downloader).toConstantValue({
    download(request: Request) {
      const body = TONIGHT[new URL(request.getUrl()).pathname];
      return new Page(request, {
        body: body ?? '',
        status: body ? 200 : 404,
        headers: { 'content-type': 'text/html' },
      });
    },
  });
  const stats = await (await createSpider(container)).addUrl(`${ORIGIN}/`).setLogger(silent).run();
  return { db, stats };
}

const TABLES: [string, string[]][] = [
  ['keyed', ['url']],
  ['pages', []],
];

test.each(TABLES)('the table %s of format 1 is updated in place', async (table, key) => {
  const { db } = await crawlInto(table, key, false);
  const rows = await db.query(`SELECT price FROM ${table} ORDER BY url`);
  expect(rows.map(({ price }) => price)).toEqual([null, '$19', '$19', '$91', '$19', '$19', '$19']);
});

test.each(TABLES)('the table %s of format 1 is the memory of the first tracked night', async (table, key) => {
  const { db, stats } = await crawlInto(table, key, true);
  expect(stats.changes).toEqual({ new: 1, changed: 1, same: 3, gone: 1 });
  expect(await changesIn(db.url, table)).toMatchObject([
    { change: 'changed', key: { url: `${ORIGIN}/p2` }, before: { price: '$19' }, after: { price: '$91' } },
    { change: 'new', key: { url: `${ORIGIN}/p5` } },
    { change: 'gone', key: { url: `${ORIGIN}/p4` } },
  ]);
});
