import fc from 'fast-check';
import { DuplicateRemovedScheduler, QueueScheduler, Request, Site, Task } from 'silkline';
import { describe, expect, it, vi } from 'vitest';
import { SEED } from '../support/seed.js';
import { recordingSpider } from '../support/crawl.js';
import { pageOf, redirectTo, serve } from '../support/server.js';
import { schedulerContract } from './contract.js';

schedulerContract('QueueScheduler', { Class: QueueScheduler, args: (options) => [options] });

describe('QueueScheduler used by hand', () => {
  it('counts distinct requests', async () => {
    const [scheduler, task] = [new QueueScheduler(), new Task()];
    for (let i = 0; i < 20_000; i++) await scheduler.push(new Request(`http://localhost/${i % 10_000}`), task);
    expect(scheduler.poll(task)?.getUrl()).toBe('http://localhost/0');
    expect([scheduler.getLeftRequestsCount(task), scheduler.getTotalRequestsCount(task)]).toEqual([9999, 10_000]);
  });

  it.each(['fifo', 'lifo'] as const)('hands out the highest priority, then by %s, as pushes and polls mix', (order) => {
    const steps = fc.array(fc.option(fc.integer({ min: -2, max: 2 }), { freq: 3 }), { maxLength: 60, size: 'max' });
    const followsModel = (priorities: (number | null)[]) => {
      const [scheduler, task] = [new QueueScheduler({ order }), new Task()];
      const queued: Request[] = [];
      for (const [i, priority] of [...priorities, ...priorities.map(() => null)].entries()) {
        if (priority === null) {
          queued.sort((a, b) => b.getPriority() - a.getPriority());
          expect(scheduler.poll(task)?.getUrl()).toBe(queued.shift()?.getUrl());
          continue;
        }
        const request = new Request(`http://localhost/${i}`).setPriority(priority);
        queued[order === 'fifo' ? 'push' : 'unshift'](request);
        void scheduler.push(request, task);
      }
    };
    fc.assert(fc.property(steps, followsModel), { seed: SEED, numRuns: 200 });
  });

  it('fetches finished pages again after resetDuplicateCheck', async () => {
    const site = await serve(() => 'page');
    const scheduler = new QueueScheduler();
    const { spider, paths } = recordingSpider({ scheduler });
    await spider.addUrl(site.url).run();
    await spider.addUrl(site.url).run();
    expect(paths()).toEqual(['/']);
    scheduler.resetDuplicateCheck();
    await spider.addUrl(site.url).run();
    expect(paths()).toEqual(['/', '/']);
  });

  it.each([
    [{ levelLimit: 1.5 }, 'levelLimit must be a whole number of at least 0, not 1.5'],
    [{ order: 'dfs' }, "order must be fifo or lifo, not 'dfs'"],
    [{ depthPriority: NaN }, 'depthPriority must be a finite number, not NaN'],
    [{ depthLimit: 2 }, 'the scheduler has no option "depthLimit"'],
  ])('refuses %j', (options, message) => {
    expect(() => new QueueScheduler(options as never)).toThrow(message);
  });
});

describe('a scheduler with only push and poll', () => {
  const serveSite = () => {
    let tries = 0;
    const links: Record<string, string[]> = { '/': ['/a', '/moved', '/flaky'], '/a': ['/', '/b'] };
    return serve(({ path }) => {
      if (path === '/flaky' && ++tries === 1) return 500;
      return path === '/moved' ? redirectTo('/c') : pageOf(path, links[path]);
    });
  };

  it('decides the order, and gets depth, redirects and retries', async () => {
    const site = await serveSite();
    const [stack, seen] = [[] as Request[], new Set<string>()];
    const scheduler = {
      async push(request: Request) {
        if (!seen.has(request.getUrl())) stack.push(request);
        seen.add(request.getUrl());
      },
      poll: () => stack.pop() ?? null,
    };
    const { spider, depths } = recordingSpider({ scheduler, site: Site.me().setRetrySleepTime(10) });
    expect(await spider.addUrl(site.url).run()).toMatchObject({ pages: 5, retries: 1, redirects: 1 });
    expect(depths()).toBe('/:1 /flaky:2 /c:2 /a:2 /b:3');
  });

  it('is asked again if a page ends while its empty answer is on the way', async () => {
    const site = await serve(({ path }) => pageOf(path, path === '/' ? ['/a'] : []));
    const queue: Request[] = [];
    const scheduler = {
      push: (request: Request) => queue.push(request),
      async poll() {
        const next = queue.shift();
        if (!next) await vi.waitUntil(() => spider.getPageCount() > 0, { timeout: 20_000 });
        return next;
      },
    };
    const { spider, paths } = recordingSpider({ scheduler, threads: 2 });
    await spider.addUrl(site.url).run();
    expect(paths()).toEqual(['/', '/a']);
  });

  it('may extend DuplicateRemovedScheduler and keep its own queue', async () => {
    class ListScheduler extends DuplicateRemovedScheduler {
      readonly list: Request[] = [];
      protected override pushWhenNoDuplicate(request: Request) {
        this.list.push(request);
      }
      poll() {
        return this.list.shift();
      }
    }
    const site = await serveSite();
    const { spider, paths } = recordingSpider({
      scheduler: new ListScheduler(),
      threads: 3,
      site: Site.me().setRetrySleepTime(10),
    });
    await spider.addUrl(site.url).run();
    expect(paths().sort()).toEqual(['/', '/a', '/b', '/c', '/flaky']);
  });
});
