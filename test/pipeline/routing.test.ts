import { join } from 'node:path';
import {
  CollectorPipeline,
  CompositePipeline,
  FileCacheQueueScheduler,
  JsonLinesPipeline,
  MatchOther,
  type Request,
  type ResultItems,
  RetryLaterError,
  type SubPipeline,
  ValidatingPipeline,
} from 'silkline';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { servePaginatedSite } from '../support/sites.js';
import { tempDir } from '../support/temp.js';
import { jsonLines, listSpider, numbersIn, upTo } from './support.js';

const number = z.number().max(9);
test.each([
  ['synchronous', number],
  ['asynchronous', number.refine(async () => true)],
])("with a %s schema, items go on as the schema's output and one that does not fit fails its page", async (_, n) => {
  const site = await servePaginatedSite(2);
  const collector = new CollectorPipeline();
  const schema = z.object({ n: n.transform(String), unit: z.string().default('m') });
  const { failures } = await listSpider(site.url, new ValidatingPipeline(schema)).addPipeline(collector).run();
  expect(collector.getCollected()[0].getAll()).toEqual({ n: '0', unit: 'm' });
  expect(failures).toMatchObject([
    { url: `${site.url}/list/1`, code: 'INVALID_ITEM', problem: expect.stringContaining('n: Too big') },
  ]);
});

test('what is not a schema is refused', () => {
  expect(() => new ValidatingPipeline({ n: 'number' } as never)).toThrow('must be a Standard Schema');
});

test('a composite tries matching parts in order until one says no, and repeats none after an outage', async () => {
  const site = await servePaginatedSite(2);
  const calls: string[] = [];
  let outages = 1;
  const part = (name: string, pattern: RegExp, answer: MatchOther): SubPipeline => ({
    match: (request) => pattern.test(request.getUrl()),
    processResult(item) {
      if (name === 'last' && outages-- > 0) throw new RetryLaterError();
      if (item.get<number>('n') % 9 === 0) calls.push(`${name} ${item.get<number>('n')}`);
      return answer;
    },
  });
  const composite = new CompositePipeline()
    .setSubPipeline(part('all', /./, MatchOther.YES), part('second', /1$/, MatchOther.NO))
    .addSubPipeline(part('last', /./, MatchOther.NO));
  await listSpider(site.url, composite).run();
  expect(calls).toEqual(['all 0', 'last 0', 'all 9', 'second 9']);
});

test('built-in outputs resume inside a composite', async () => {
  const [site, dir] = [await servePaginatedSite(4), tempDir()];
  class Routed extends JsonLinesPipeline implements SubPipeline {
    constructor(private readonly digits: string) {
      super(join(dir, digits));
    }
    match = (request: Request) => this.digits.includes(request.getUrl().at(-1)!);
    processResult = (item: ResultItems) => this.process(item);
  }
  for (const stopAt of [0, -1]) {
    const composite = new CompositePipeline().setSubPipeline(new Routed('01'), new Routed('23'));
    const scheduler = new FileCacheQueueScheduler(join(dir, 'state'));
    await listSpider(site.url, composite, scheduler, (n, spider) => n === stopAt && spider.stop()).run();
  }
  expect(['01', '23'].map((name) => numbersIn(jsonLines(join(dir, name))))).toEqual([upTo(18), upTo(36).slice(18)]);
});
