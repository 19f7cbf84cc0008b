import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import {
  CollectorPipeline,
  ExtractBy,
  FileCacheQueueScheduler,
  OOSpider,
  Request,
  ResultItems,
  Site,
  Task,
} from 'silkline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PageModel } from '../../src/processor/model/page-model.js';
import { PartJoiner } from '../../src/processor/model/part-joiner.js';
import { pageOf, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';
import { Article } from './article.js';

/** Every part of a story links to all of them. */
function part(path: string, pages: number[], more = '') {
  const links = pages.map((page) => `<a href="${page}">${page}</a>`).join('');
  return `<time>2024-05-06</time><p>part${/\d+/.exec(path)?.[0]}</p><nav>${links}</nav>${more}`;
}

function setUp(url: string) {
  const [collector, warnings] = [new CollectorPipeline(), [] as string[]];
  const spider = OOSpider.create(Site.me(), Article)
    .clearPipeline()
    .addPipeline(collector)
    .setLogger({ warn: (message) => warnings.push(message), error() {}, info() {}, debug() {} })
    .addUrl(url);
  return { spider, collector, warnings, texts: () => collector.getCollected().map((item) => item.get('text')) };
}

test('parts are joined once, in the order of their numbers, even when one comes again', async () => {
  const server = await serve(({ path }) => part(path, [10, 1, 2], '<a href="1?again"></a>'));
  const { spider, collector, texts, warnings } = setUp(`${server.url}/story-a/2`);
  expect(await spider.run()).toMatchObject({ pages: 4, items: 1, failed: 0 });
  expect(texts()).toEqual(['part1 part2 part10']);
  expect(collector.getCollected()[0].label.key).toBe('story-a of 2024');
  expect(warnings).toEqual([]);
});

test('a story is finished before the next one is begun', async () => {
  const server = await serve(({ path }) =>
    path === '/' ? pageOf('', ['/story-a/1', '/story-b/1']) : part(path, [1, 2]),
  );
  await setUp(server.url).spider.run();
  expect(server.paths()).toEqual(['/', '/story-a/1', '/story-a/2', '/story-b/1', '/story-b/2']);
});

test('parts whose last page never comes are named and kept', async () => {
  const server = await serve(({ path }) => (path.endsWith('3') ? 404 : part(path, [1, 2, 3])));
  const { spider, texts, warnings } = setUp(`${server.url}/story-a/1`);
  await spider.run();
  expect(texts()).toEqual([]);
  expect(warnings.at(-1)).toContain('Article "story-a" lacks page 3');
  expect(spider.getWaitingParts().map((article) => article.text)).toEqual(['part1', 'part2']);
});

test('a part that no other named is an error, not a second whole', async () => {
  const server = await serve(({ path }) => part(path, [], '<a href=2></a>'));
  expect((await setUp(`${server.url}/story-a/1`).spider.run()).failedByCode).toEqual({ BAD_MODEL_PART: 1 });
});

test('a whole that fails in a pipeline leaves its other parts stored', async () => {
  const server = await serve(({ path }) => part(path, [1, 2]));
  const state = tempDir();
  const first = setUp(`${server.url}/story-a/1`).spider.setScheduler(new FileCacheQueueScheduler(state));
  await first.setPipelines([{ process: () => Promise.reject(new Error('full')) }]).run();
  const second = setUp(`${server.url}/story-a/2?again`);
  await second.spider.setScheduler(new FileCacheQueueScheduler(state)).run();
  expect(second.texts()).toEqual(['part1 part2']);
});

test('waiting parts survive kill -9', async () => {
  let isHanging = true;
  const server = await serve(({ path }) =>
    isHanging && path.endsWith('3') ? new Promise(() => {}) : part(path, [1, 2, 3]),
  );
  const dir = tempDir();
  const output = join(dir, 'out.jsonl');
  const start = () => {
    const program = ['--import', './dist/loader/register.js', 'test/processor/crawl-articles.ts'];
    const child = spawn(process.execPath, [...program, `${server.url}/story-a/1`, join(dir, 'state'), output]);
    onTestFinished(() => void child.kill('SIGKILL'));
    return { child, exit: once(child, 'exit') };
  };
  const first = start();
  for await (const committed of createInterface(first.child.stdout)) if (committed.endsWith('/2')) break;
  first.child.kill('SIGKILL');
  expect(await first.exit).toEqual([null, 'SIGKILL']);
  isHanging = false;
  expect(await start().exit).toEqual([0, null]);
  expect(JSON.parse(readFileSync(output, 'utf8'))).toMatchObject({
    text: 'part1 part2 part3',
    published: '2024-05-06T00:00:00.000Z',
  });
  expect(server.paths().filter((path) => !path.endsWith('3'))).toEqual(['/story-a/1', '/story-a/2']);
});

describe('the checkpoint', () => {
  class A {
    story = '';
    page = '';
    @ExtractBy('//p/text()') text = '';
    getPageKey() {
      return this.story;
    }
    getPage() {
      return this.page;
    }
    getOtherPages() {
      return ['0', '1'];
    }
    combine(next: A) {
      this.text += next.text;
      return this;
    }
  }

  function open(checkpoint?: unknown, entries?: Record<string, unknown>) {
    const [joiner, task] = [new PartJoiner([new PageModel(A)]), new Task()];
    task.setRun({ ...task.getRun(), state: 'file' });
    joiner.open(task, checkpoint, entries);
    const commit = (story: number, page: number) => {
      const fields = { story: String(story), page: String(page), text: `part${page}` };
      const item = new ResultItems(new Request('http://shop.test/'), fields, { type: 'A' });
      item.page = { key: '', url: '' };
      joiner.process(item);
      return { text: item.isSkip() ? undefined : item.get('text'), ...joiner.flush([item.page]) };
    };
    return { joiner, commit };
  }

  test('is written only where it has changed, however many parts wait', () => {
    const { commit } = open();
    for (let story = 0; story < 10_000; story++) commit(story, 0);
    expect(JSON.stringify([commit(10_000, 0), commit(5, 1)]).length).toBeLessThan(1000);
  });

  test('of format 1 is taken over', () => {
    const stored =
      '{"version":1,"waiting":[{"type":"A","whole":"A \\"1\\"","page":"0","otherPages":["0","1"],"fields":"/w9vIgVzdG9yeSIBMSIEcGFnZSIBMCIGb3RoZXJzYQJJACIBMEkCIgExQAICIgR0ZXh0IgVwYXJ0MHsE"}],"joined":[["A \\"0\\"",["0","1"]]]}';
    const { checkpoint, entries } = open(JSON.parse(stored)).joiner.flush([]);
    const { commit } = open(checkpoint, entries);
    expect([commit(0, 0).text, commit(0, 1).text, commit(1, 1).text]).toEqual([undefined, undefined, 'part0part1']);
  });
});
