import fc from 'fast-check';
import { QueueScheduler, RedisScheduler, Request, type SchedulerOptions } from 'silkline';
import { describe, expect, it } from 'vitest';
import { SEED } from '../support/seed.js';
import { hasRedis } from '../support/redis.js';
import { LIMITS, quietTask, redisForTest } from './support.js';

const url = fc.nat(9).map((n) => `https://host${n % 3}.test/${n}`);
const priority = fc.oneof(fc.constant(0), fc.double({ noNaN: true, noDefaultInfinity: true }));
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constant('push' as const), url, depth: fc.nat(4), priority }) },
  { weight: 8, arbitrary: fc.record({ kind: fc.constant('poll' as const) }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('redirect' as const), which: fc.nat(), url }) },
  { weight: 6, arbitrary: fc.record({ kind: fc.constantFrom('deliver', 'deliver', 'fail', 'skip'), which: fc.nat() }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant('links' as const), which: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('requeue' as const) }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('reset' as const) }) },
);
type Step = typeof step extends fc.Arbitrary<infer T> ? T : never;

/** Everything that a scheduler answers to a list of calls. */
async function transcriptOf(scheduler: QueueScheduler | RedisScheduler, limits: typeof LIMITS, steps: Step[]) {
  const task = quietTask();
  const transcript: unknown[] = [];
  const out: Request[] = [];
  await scheduler.open(task, limits);
  await scheduler.push(new Request('https://host0.test/0'), task);
  for (const next of steps) {
    if (next.kind === 'push') {
      await scheduler.push(new Request(next.url).putExtra('depth', next.depth).setPriority(next.priority), task);
    } else if (next.kind === 'reset') {
      await scheduler.resetDuplicateCheck(task);
    } else if (next.kind === 'poll') {
      const request = await scheduler.poll(task);
      if (request) out.push(request);
      transcript.push(request ? [request.getUrl(), request.getDepth(), request.revisit] : scheduler.whyEmpty().kind);
    } else if (next.kind === 'requeue') {
      await scheduler.requeueRedirected('https://host0.test/');
    } else if (next.kind === 'links') {
      if (out.length > 0) scheduler.linksPushed(out[next.which % out.length]);
    } else if (out.length > 0) {
      const [request] = out.splice(next.which % out.length, 1);
      scheduler.release(request, 0);
      if (next.kind === 'redirect') {
        const hop = new Request({ ...request.data, url: next.url, first: request.data.first ?? request.data });
        await scheduler.putBack(Object.assign(hop, { key: request.key, revisit: request.revisit }), 0);
        continue;
      }
      if (request.data.first)
        transcript.push(await scheduler.noteRedirect(request, new URL('/', request.getUrl()).href));
      const failure = { url: request.getUrl(), code: 'TEST', problem: 'test', depth: request.getDepth() };
      const identity = [undefined, 'a', 'b'][Number(request.getUrl().at(-1)) % 4];
      const ending =
        next.kind === 'fail'
          ? ({ result: 'failed', failure } as const)
          : next.kind === 'skip'
            ? ({ result: 'skipped', reason: 'test' } as const)
            : ({
                result: (await scheduler.claim(request, identity)) ? 'delivered' : 'followed',
                linkDepth: 1,
              } as const);
      await scheduler.ack({ acks: [{ request, ...ending }], checkpoints: {}, counters: new Map() });
    }
  }
  const { counters, failures } = await scheduler.inspect(100);
  await scheduler.close();
  // A link that is too deep, to a page that only Redis knows, is counted as too deep and not as a duplicate.
  const refused = (counters.get('duplicates') ?? 0) + (counters.get('skipped:depth') ?? 0);
  const others = [...counters].filter(
    ([name, n]) => n !== 0 && !['sequence', 'duplicates', 'skipped:depth'].includes(name),
  );
  return { transcript, failures, refused, counters: Object.fromEntries(others) };
}

describe.runIf(hasRedis())('the Lua scripts', () => {
  it('answer any list of calls as the in-memory scheduler does', async () => {
    const redis = await redisForTest();
    const options: fc.Arbitrary<SchedulerOptions> = fc.record({
      startDepth: fc.constant(0),
      levelLimit: fc.constantFrom(3, 4, undefined),
      order: fc.constantFrom('fifo', 'lifo'),
      depthPriority: fc.constantFrom(0, 1, -0.5),
    });
    const limits = fc.record({
      threads: fc.integer({ min: 1, max: 3 }),
      hostConcurrency: fc.constantFrom(1, 2, Infinity),
      reportsLinks: fc.boolean(),
      maxPages: fc.constantFrom(6, Infinity),
    });
    let runs = 0;
    const property = fc.asyncProperty(
      options,
      limits,
      fc.array(step, { minLength: 100, maxLength: 100 }),
      async (given, limited, steps) => {
        const all = { ...LIMITS, ...limited };
        const shared = new RedisScheduler(redis.url, { ...given, name: String(runs++) });
        expect(await transcriptOf(shared, all, steps)).toEqual(
          await transcriptOf(new QueueScheduler(given), all, steps),
        );
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: 150, endOnFailure: true });
  });
});
