import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import {
  createLogger,
  type Page,
  type Pipeline,
  Request,
  ResultItems,
  type Run,
  type Scheduler,
  Spider,
  Task,
} from 'silkline';
import { onTestFinished } from 'vitest';

export const silent = createLogger({ level: 'silent' });

export function taskOf(run: Partial<Run> = {}): Task {
  const task = new Task({ uuid: 'shop', logger: silent });
  task.setRun({ ...task.getRun(), ...run });
  return task;
}

/** Takes the items of page `n` through `process`, and returns the page to flush. */
export function stage(pipeline: Pipeline, n: number, ...items: object[]) {
  const page = { key: String(n).padStart(24, '0'), url: `http://localhost/${n}` };
  for (const fields of items) {
    void pipeline.process(Object.assign(new ResultItems(new Request(page.url), fields), { page }), taskOf());
  }
  return page;
}

/** Makes an item of each number on the paginated site. */
export function listSpider(
  url: string,
  pipeline: Pipeline,
  scheduler?: Scheduler,
  onPage?: (n: number, spider: Spider) => unknown,
) {
  const spider: Spider = Spider.create({
    async process(page: Page) {
      for (const n of page.getHtml().css('li', 'text').all()) page.addItem({ n: Number(n) });
      page.addTargetRequests(page.getHtml().links().all());
      await onPage?.(Number(page.getUrl().regex('/list/(\\d+)').get()), spider);
    },
  });
  if (scheduler) spider.setScheduler(scheduler);
  return spider.addUrl(`${url}/list/0`).addPipeline(pipeline).setLogger(silent);
}

export const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);
export const numbersIn = (rows: Record<string, unknown>[]) => rows.map(({ n }) => Number(n)).sort((a, b) => a - b);
export const read = (path: string) => readFileSync(path, 'utf8');
export const jsonLines = (path: string) =>
  read(path)
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Stands between a client and its database. While `down` it hangs up on everyone; while `hung` it passes nothing on. */
export async function relayTo(databaseUrl: string) {
  const target = new URL(databaseUrl);
  const sockets = new Set<Socket>();
  let mode: 'up' | 'down' | 'hung' = 'up';
  const server = createServer({ noDelay: true }, (client) => {
    if (mode === 'down') return void client.destroy();
    const port = Number(target.port || (target.protocol.startsWith('postgres') ? 5432 : 3306));
    const upstream = connect({ port, host: target.hostname, noDelay: true });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on('data', (data) => mode === 'up' && to.write(data));
      from.on('error', () => {}).on('close', () => (sockets.delete(from), to.destroy()));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const set = (next: typeof mode) => {
    mode = next;
    if (next === 'down') for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    set('down');
    server.close();
  });
  const url = new URL(databaseUrl);
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url: url.href, set, connections: () => sockets.size / 2 };
}

/** For files whose cells need no quotes. */
export function csvRows(path: string) {
  const [header, ...lines] = read(path).slice(1).split('\r\n').slice(0, -1);
  return lines.map((line) =>
    Object.fromEntries(line.split(',').map((cell, index) => [header.split(',')[index], cell])),
  );
}
