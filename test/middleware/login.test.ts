import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LoginMiddleware, type LoginOptions, Site } from 'silkline';
import { describe, expect, test } from 'vitest';
import { cli, expectRefusal, jsonLines, startCli } from '../support/cli.js';
import { recordingSpider } from '../support/crawl.js';
import { hasRedis, startRedis } from '../support/redis.js';
import { type Hit, pageOf, redirectTo, type Reply, serve } from '../support/server.js';
import { tempDir } from '../support/temp.js';

const PASSWORD = 'open-sesame';
const PAGES = Array.from({ length: 60 }, (_, n) => `/${n}`);
const LOGOUT = '<a href="/logout?nonce=1">Log out</a>';

interface Habits {
  /** What a visitor with no session gets. */
  wall?: Reply;
  /** Each answer replaces the session's cookie, and the old one stops working. */
  rotates?: boolean;
  action?: string;
  /** The answer to a good login, in place of a redirect to the home page. */
  welcome?: string;
  /** Called before each request is answered. */
  onHit?: (hit: Hit, pagesServed: number) => Reply;
}

/** A home page and sixty more behind a form with a token. Every session ends once twenty pages are served. */
async function privateSite({
  wall = redirectTo('/login?next=x'),
  rotates,
  action = '/login',
  welcome,
  onHit,
}: Habits = {}) {
  const sessions = new Set<string>();
  let served = 0;
  const begin = () => {
    const id = randomUUID();
    sessions.add(id);
    return { 'set-cookie': `sid=${id}` };
  };
  const server = await serve((hit) => {
    const own = onHit?.(hit, served);
    if (own) return own;
    const id = /sid=([\w-]+)/.exec(hit.headers.cookie ?? '')?.[1] ?? '';
    if (hit.method === 'POST') {
      const form = new URLSearchParams(hit.body);
      if (form.get('password') === PASSWORD && form.get('token') === id)
        return welcome ? { headers: begin(), body: welcome } : redirectTo('/', 303, begin());
    }
    if (hit.path.startsWith('/login')) {
      if (sessions.has(id)) return redirectTo('/');
      const token = randomUUID();
      const body = `<form method=post action="${action}"><input type=hidden name=token value=${token}><input name=user><input type=password name=password></form>`;
      return { headers: { 'set-cookie': `sid=${token}` }, body };
    }
    if (!sessions.has(id)) return wall;
    if (hit.path === '/killer') return (sessions.clear(), 'Goodbye');
    const headers = rotates && sessions.delete(id) ? begin() : {};
    if (hit.path !== '/' && ++served === 20) sessions.clear();
    return { headers, body: pageOf('private', hit.path === '/' ? PAGES : []) + LOGOUT };
  });
  return { ...server, posts: () => server.hits.filter(({ method }) => method === 'POST').length };
}

function spiderFor(url: string, options: Partial<LoginOptions> = {}) {
  const titles: (string | null)[] = [];
  const { spider } = recordingSpider({
    threads: 8,
    site: Site.me().setRetryTimes(0),
    follow(page) {
      titles.push(page.getHtml().css('title', 'text').get());
      page.addTargetRequests(page.getHtml().links().regex('.*/\\d+$').all());
    },
  });
  spider.addMiddleware(
    new LoginMiddleware({ url: `${url}/login`, fields: { user: 'demo', password: PASSWORD }, ...options }),
  );
  return { spider: spider.addUrl(url), titles };
}

describe('a session that ends half way costs one new login and no page', () => {
  test.each<[string, Habits, Partial<LoginOptions>?]>([
    ['a redirect to the login', {}],
    ['a 401', { wall: { status: 401, headers: { 'content-type': 'application/json' }, body: '{}' } }],
    [
      'a page that asks to log in, and clears the cookie',
      { wall: { headers: { 'set-cookie': 'sid=gone' }, body: pageOf('Login required') } },
    ],
    ['a 404', { wall: { status: 404, body: pageOf('Not found') } }],
    ['a login that answers 200 itself', { wall: pageOf('Login required'), welcome: `Welcome ${LOGOUT}` }],
    ['a login that leads to no logout link', { wall: pageOf('Login required'), welcome: 'Welcome' }],
    ['isLoggedIn', { wall: pageOf('Guest') + LOGOUT }, { isLoggedIn: (page) => page.getRawText().includes('private') }],
  ])('with %s', async (_, habits, options) => {
    const site = await privateSite(habits);
    const { spider, titles } = spiderFor(site.url, options);
    expect(await spider.run()).toMatchObject({ pages: 61, failed: 0, retries: 0 });
    expect([new Set(titles), site.posts()]).toEqual([new Set(['private']), 2]);
  });

  test('with a cookie that is good for one request', async () => {
    const site = await privateSite({ rotates: true, wall: pageOf('Login required') });
    const { spider, titles } = spiderFor(site.url);
    expect(await spider.run()).toMatchObject({ pages: 61, failed: 0 });
    expect([new Set(titles), site.posts()]).toEqual([new Set(['private']), 2]);
  });
});

test('a page without the logout link stands while the session is alive', async () => {
  const site = await privateSite({
    onHit: ({ path }) => (path === '/3' ? pageOf('bare') : path === '/4' ? { status: 404, body: 'no' } : undefined),
  });
  const { spider, titles } = spiderFor(site.url);
  expect(await spider.run()).toMatchObject({ pages: 60, failedByCode: { HTTP_404: 1 } });
  expect([titles.includes('bare'), site.posts()]).toEqual([true, 2]);
});

test('a page that ends every session fails alone', async () => {
  const site = await privateSite();
  const stats = await spiderFor(site.url).spider.addUrl(`${site.url}/killer`).run();
  expect(stats).toMatchObject({ pages: 61, failures: [{ url: `${site.url}/killer`, code: 'LOGGED_OUT' }] });
});

test('a refused login stops the crawl after one try', async () => {
  const site = await privateSite();
  const { spider } = spiderFor(site.url, { fields: { user: 'demo', password: 'wrong' } });
  await expect(spider.addUrl(`${site.url}/1`, `${site.url}/2`).run()).rejects.toThrow('the login was refused');
  expect(site.posts()).toBe(1);
});

test.each(['form', 'redirect'])('the fields go to no other site by a %s', async (way) => {
  const other = await serve(() => 'thanks', { host: '127.0.0.2' });
  const site = await privateSite(
    way === 'form'
      ? { action: other.url }
      : { onHit: ({ method }) => (method === 'POST' ? redirectTo(other.url, 307) : undefined) },
  );
  await expect(spiderFor(site.url).spider.run()).rejects.toThrow(/another (site|host)/);
  expect(other.hits).toEqual([]);
});

describe('the command', () => {
  const env = { SECRET: PASSWORD };
  const commandFor = (url: string) => [
    'crawl',
    url,
    '--login',
    `${url}/login`,
    '--login-field',
    'user=demo',
    '--login-field',
    'password=env:SECRET',
  ];

  test.each<[string, Habits, (hit: Hit, served: number) => boolean]>([
    ['during the login', {}, ({ method }) => method === 'POST'],
    ['while the cookie rotates', { rotates: true }, (_, served) => served === 35],
  ])('survives kill -9 %s, and stores no password', async (_, habits, isDue) => {
    const cwd = tempDir();
    const site = await privateSite({
      ...habits,
      onHit(hit, served) {
        if (isDue(hit, served)) first.child.kill('SIGKILL');
      },
    });
    const command = [...commandFor(site.url), '--state', 's', '--cache', 'c', '-o', 'o.jsonl', '--log-level', 'debug'];
    const first = startCli(command, { cwd, env });
    expect((await first.ended).code).toBeNull();
    const { code, stderr } = await cli(command, { cwd, env });
    expect(code, stderr).toBe(0);
    expect(jsonLines(readFileSync(join(cwd, 'o.jsonl'), 'utf8')).map(({ title }) => title)).toEqual(
      Array(61).fill('private'),
    );
    const files = readdirSync(cwd, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const written = files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')).join('') + stderr;
    expect(written).not.toContain(PASSWORD);
  });

  test.runIf(hasRedis())('shares a crawl between Redis workers', async ({ onTestFinished }) => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const site = await privateSite({ wall: pageOf('Login required') });
    const command = [...commandFor(site.url), '--redis', redis.url, '--name', 'private', '--sleep', '10'];
    const workers = await Promise.all([1, 2, 3].map(() => cli(command, { env })));
    expect(workers.map(({ code, stderr }) => code && stderr)).toEqual([0, 0, 0]);
    expect(workers.flatMap(({ stdout }) => jsonLines(stdout)).map(({ title }) => title)).toEqual(
      Array(61).fill('private'),
    );
  });

  test.each([
    [['--login-field', 'a=b'], /needs --login/],
    [['--login', 'http://127.0.0.1:1/'], /needs the fields/],
    [['--login', 'http://127.0.0.1:1/', '--login-field', 'hush'], /^(?!.*hush).*must be a name/],
    [['--login', 'http://127.0.0.1:1/', '--login-field', 'a=env:NOT_SET'], /NOT_SET is not set/],
    [['--cookies', 'missing.txt'], /--cookies: missing.txt/],
  ])('refuses %j', async (flags, message) => {
    expectRefusal(await cli(['crawl', 'http://127.0.0.1:1/', ...flags]), 2, message);
  });
});
