// Many hosts, hanging hosts and faults. Every host name resolves to one loopback server, which runs in a process of its
// own, as does each crawl. POLITENESS=hosts, sockets or soak runs one part alone.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { AxiosDownloader, createLogger, Site, Spider, type Stats } from 'silkline';

const HOSTS = 200;
const HANGING = 10;
const SLEEP_TIME = 1000;
const PAGES_A_HOST = 20;
const MANY_HOSTS = 20_000;
const SOAK_PAGES = 100_000;

/** What the server saw. */
interface Seen {
  /** Between two requests to one host. */
  leastGap: number;
  /** From the first request to a sound host to the last. */
  span: number;
  mostSockets: number;
  faults: number;
}

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;
const peakMemory = (): string => megabytes(process.resourceUsage().maxRSS * 1024);

const PARTS: Record<string, (port: number, ask: () => Promise<Seen>) => Promise<string>> = {
  async hosts(port, ask) {
    const pages = (HOSTS - HANGING) * PAGES_A_HOST;
    const urls = range(HOSTS).flatMap((host) =>
      range(PAGES_A_HOST).map((page) => `http://${host < HANGING ? 'hangs' : 'sound'}-${host}.test:${port}/${page}`),
    );
    const spider = spiderFor(Site.me().setSleepTime(SLEEP_TIME), 32).startUrls(urls);
    // The hanging hosts would take half an hour to give up on, so the figures are taken when the others are done.
    void spider.start();
    while (spider.getPageCount() < pages) await new Promise((resolve) => setTimeout(resolve, 100));
    const { leastGap, span } = await ask();
    // With robots.txt, each host has one gap for each page.
    const share = (100 * PAGES_A_HOST * SLEEP_TIME) / span;
    return (
      `${HOSTS} hosts, ${HANGING} of them hanging, sleepTime ${SLEEP_TIME} ms, 32 threads: ` +
      `${share.toFixed(1)}% of the permitted rate; the least gap at the server was ${leastGap.toFixed(0)} ms`
    );
  },

  async sockets(port, ask) {
    const heap = (): number => (gc?.(), process.memoryUsage().heapUsed);
    const marks: string[] = [];
    let done = 0;
    const onSuccess = (): unknown => ++done % (MANY_HOSTS / 4) === 0 && marks.push(megabytes(heap()));
    const stats = await spiderFor(Site.me(), 32)
      .setSpiderListeners([{ onSuccess }])
      .startUrls(range(MANY_HOSTS).map((host) => `http://sound-${host}.test:${port}/`))
      .run();
    return (
      `${stats.pages} of ${MANY_HOSTS} hosts in ${secondsOf(stats)}: at most ${(await ask()).mostSockets} sockets; ` +
      `live heap at each quarter ${marks.join(', ')}; peak memory ${peakMemory()}`
    );
  },

  async soak(port, ask) {
    const stats = await spiderFor(Site.me().setTimeOut(400), 64)
      .startUrls(range(SOAK_PAGES).map((page) => `http://faulty.test:${port}/${page}`))
      .run();
    const { faults } = await ask();
    const { pages, failed, retries, left } = stats;
    if (pages + failed !== SOAK_PAGES || left !== 0)
      throw new Error(`the counts do not add up: ${JSON.stringify(stats)}`);
    return (
      `soak under a 256 MB heap: ${pages} done + ${failed} failed = ${SOAK_PAGES} in ${secondsOf(stats)}; ` +
      `${faults} faults served, ${retries + failed} met; peak memory ${peakMemory()}`
    );
  },
};

function secondsOf({ elapsed }: Stats): string {
  return `${(elapsed / 1000).toFixed(1)} s`;
}

function spiderFor(site: Site, threads: number): Spider {
  return Spider.create({
    getSite: () => site,
    process: (page) => page.putField('title', page.getHtml().css('title', 'text').get()),
  })
    .setDownloader(
      new AxiosDownloader({ lookup: (_name, _options, found) => found(null, [{ address: '127.0.0.1', family: 4 }]) }),
    )
    .setLogger(createLogger({ level: 'silent' }))
    .addPipeline({ process() {} })
    .thread(threads);
}

const FAULTS: ((response: ServerResponse) => unknown)[] = [
  (response) => response.socket?.resetAndDestroy(),
  (response) => response.writeHead(500).end(),
  (response) => response.writeHead(503).end(),
  (response) => response.writeHead(200).write('stalls'),
  (response) => response.writeHead(200, { 'content-length': 999 }).write('cut', () => response.destroy()),
];

async function serve(): Promise<void> {
  const seen: Seen = { leastGap: Infinity, span: 0, mostSockets: 0, faults: 0 };
  const lastAsked = new Map<string, number>();
  let firstAt: number | undefined;
  let sockets = 0;
  let seed = 1;
  const random = (): number => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const server = createServer(({ url, headers: { host = '' } }, response) => {
    const at = performance.now();
    seen.leastGap = Math.min(seen.leastGap, at - (lastAsked.get(host) ?? -Infinity));
    lastAsked.set(host, at);
    if (host.startsWith('sound')) seen.span = at - (firstAt ??= at);
    if (url === '/robots.txt') response.end('User-agent: *\nDisallow: /private\nDisallow: /*?sort=\n');
    else if (host.startsWith('faulty') && random() < 0.1) FAULTS[seen.faults++ % FAULTS.length](response);
    else if (!host.startsWith('hangs')) response.end(`<title>${url}</title>`);
  });
  server.on('connection', (socket) => {
    seen.mostSockets = Math.max(seen.mostSockets, ++sockets);
    socket.on('close', () => sockets--);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.on('message', () => process.send?.(seen)).on('disconnect', () => process.exit());
  process.send?.((server.address() as AddressInfo).port);
}

function start(role: string, ...flags: string[]): ChildProcess {
  const env = { ...process.env, POLITENESS_ROLE: role, no_proxy: '*' };
  return fork(new URL(import.meta.url), { env, execArgv: [...process.execArgv, ...flags] });
}

const role = process.env.POLITENESS_ROLE;
if (role === 'server') {
  await serve();
} else if (role) {
  const server = start('server');
  const [port] = (await once(server, 'message')) as [number];
  const ask = async (): Promise<Seen> => (await once((server.send('seen?'), server), 'message'))[0] as Seen;
  console.log(await PARTS[role](port, ask));
  process.exit();
} else {
  for (const part of process.env.POLITENESS?.split(',') ?? Object.keys(PARTS)) {
    const [code] = await once(start(part, '--max-old-space-size=256', '--expose-gc'), 'exit');
    if (code !== 0) process.exitCode = 1;
  }
}
