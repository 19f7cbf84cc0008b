import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { Cluster } from 'ioredis';
import { RedisPipeline, RedisScheduler } from 'silkline';
import { describe, expect, it, onTestFinished } from 'vitest';
import { cli } from '../support/cli.js';
import { freePort, hasRedis } from '../support/redis.js';
import { tempDir } from '../support/temp.js';
import { hasOpenssl, identity } from '../support/tls.js';
import { itemPaths, keyOf, openOn, redisForTest, serveTree, spiderOn, startWorker, until } from './support.js';

const failureOf = (attempt: Promise<unknown>) =>
  attempt.then(
    () => expect.unreachable(),
    (error: Error) => error,
  );

describe.runIf(hasRedis())('kinds of server', () => {
  it('crawls on a three-node Cluster, with start URLs and items under their plain names', async () => {
    const nodes = [];
    for (const [from, to] of [
      [0, 5460],
      [5461, 10_922],
      [10_923, 16_383],
    ]) {
      const bus = await freePort();
      const node = await redisForTest({ config: () => ['cluster-enabled yes', `cluster-port ${bus}`] });
      await node.client.call('cluster', 'addslotsrange', from, to);
      for (const other of nodes) await other.client.call('cluster', 'meet', '127.0.0.1', node.port, bus);
      nodes.push(node);
    }
    for (const node of nodes)
      await until(async () => String(await node.client.cluster('INFO')).includes('cluster_state:ok'));
    const cluster = new Cluster(nodes.map(({ port }) => ({ host: '127.0.0.1', port })));
    onTestFinished(() => cluster.disconnect());
    const site = await serveTree(255, { delay: 5 });
    await cluster.rpush('crawl:start_urls', site.start);

    const url = `redis+cluster://${nodes.map(({ port }) => `127.0.0.1:${port}`).join()}`;
    for (const { ended } of [startWorker({ url }), startWorker({ url })]) {
      expect(await ended).toMatchObject({ code: 0, stats: { pages: 255, items: 255 } });
    }
    expect(await itemPaths(cluster)).toEqual(site.all);
    expect(await cluster.exists('crawl:start_urls')).toBe(0);

    const owners = await Promise.all(nodes.map((node) => node.client.keys(keyOf('crawl'))));
    await expect(openOn(nodes[owners.findIndex((keys) => keys.length === 0)].url)).rejects.toThrow('redis+cluster://');
  });

  it('finishes whole through a Sentinel failover', async () => {
    const master = await redisForTest({ config: () => ['repl-diskless-sync-delay 0'] });
    const replica = await redisForTest({ config: () => [`replicaof 127.0.0.1 ${master.port}`] });
    await until(async () => (await master.client.info('replication')).includes('state=online'));
    const watch = [
      `monitor main 127.0.0.1 ${master.port} 1`,
      'down-after-milliseconds main 1500',
      'failover-timeout main 5000',
    ];
    const sentinel = await redisForTest({ sentinel: true, config: () => watch.map((line) => `sentinel ${line}`) });
    await until(async () =>
      String(await sentinel.client.call('sentinel', 'replicas', 'main')).includes('master-link-status,ok'),
    );

    await expect(openOn(`redis+sentinel://127.0.0.1:${sentinel.port}/other`)).rejects.toThrow('No such master');

    const site = await serveTree(511, { delay: 20 });
    const dead = await redisForTest();
    await dead.kill();
    const url = `redis+sentinel://127.0.0.1:${dead.port},127.0.0.1:${sentinel.port}/main`;
    const workers = [startWorker({ url, start: site.start }), startWorker({ url, start: site.start })];
    await until(async () => site.hits.length > 100 && (await replica.client.zcard(keyOf('workers'))) === 2);
    await master.kill();
    expect(site.hits.length).toBeLessThan(511);

    for (const { ended } of workers) expect(await ended).toMatchObject({ code: 0, stats: { pages: 511, items: 511 } });
    expect(await itemPaths(replica.client)).toEqual(site.all);
  });

  it.runIf(hasOpenssl)('uses TLS and a password, which it never shows', async () => {
    const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(tempDir(), name));
    writeFileSync(cert, identity().cert);
    writeFileSync(key, identity().key);
    const password = 'hun/ter@2#?';
    const redis = await redisForTest({
      config: (port) => [
        'port 0',
        `tls-port ${port}`,
        `tls-cert-file "${cert}"`,
        `tls-key-file "${key}"`,
        'tls-auth-clients no',
        `requirepass "${password}"`,
      ],
      client: { password, tls: { ca: identity().cert } },
    });
    const urlWith = (secret: string, rest = `?ca=${cert}`) => `rediss://:${secret}@127.0.0.1:${redis.port}${rest}`;
    const site = await serveTree(15);

    const { spider } = spiderOn(urlWith(encodeURIComponent(password)));
    await spider
      .addPipeline(new RedisPipeline({ url: urlWith(password), name: 'crawl' }))
      .addUrl(site.start)
      .run();
    expect(await itemPaths(redis.client)).toEqual(site.all);

    const refusals = [
      [urlWith('hunter3'), 'check the user and password'],
      [urlWith(''), 'check the user and password'],
      [urlWith(password, ''), 'self-signed certificate'],
      [urlWith(password, `/99?ca=${cert}`), 'DB index is out of range'],
    ];
    for (const [url, problem] of refusals) {
      const error = await failureOf(openOn(url));
      expect(error.message).toContain(problem);
      expect(inspect(error, { depth: 10 })).not.toMatch(/hunter3|ter@2/);
    }
  });

  it('keeps crawls in different databases apart', async () => {
    const [redis, site] = await Promise.all([redisForTest(), serveTree(3)]);
    for (const db of [1, 2]) await spiderOn(`${redis.url}/${db}`).spider.addUrl(site.start).run();
    expect(site.paths()).toHaveLength(6);
    expect(await redis.client.dbsize()).toBe(0);
  });
});

describe('a Redis URL', () => {
  it.each(['redis:/:hunter2@h', 'redis:hunter2@h', 'redis//:hunter2@h', ':hunter2@h:6379', 'REDISS:/u:hun/hunter2@h'])(
    'mistyped as %s does not have its password shown by status',
    async (url) => {
      for (const name of [[], ['--name', 'shop']]) {
        const { code, stderr } = await cli(['status', url, ...name]);
        expect([code, stderr.includes('hunter2')]).toEqual([2, false]);
      }
    },
  );

  it.each([
    ['localhost:6379', 'must look like redis://'],
    ['http://:hunter2@localhost', 'must look like redis://'],
    ['redis://:hunter2', 'host or host:port'],
    ['redis://:hunter2@localhost:99999', 'host or host:port'],
    ['redis://:hunter2@a,b', 'to list several hosts'],
    ['redis://:hunter2@localhost/shop', 'database number'],
    ['redis+cluster://:hunter2@localhost/1', 'no database number'],
    ['redis+sentinel://:hunter2@localhost', "name the sentinels' master"],
    ['redis://localhost?password=hunter2', 'no option "password"'],
    ['redis+sentinel://localhost/main?sentinelPassword=a@hunter2/b', 'as %40'],
    ['rediss://:hunter2@localhost?ca=missing.pem', 'cannot read the ca file'],
  ])('such as %s is refused', async (url, problem) => {
    const error = await failureOf((async () => new RedisScheduler(url))());
    expect(error).toMatchObject({ code: 'BAD_USAGE', message: expect.stringContaining(problem) });
    expect(error.message).not.toContain('hunter2');
  });
});
