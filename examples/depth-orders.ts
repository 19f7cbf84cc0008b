// Crawls a binary tree of 15 pages with each order and limit, and prints the pages as they were visited.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { QueueScheduler, type SchedulerOptions, Spider } from 'silkline';

const server = createServer((request, response) => {
  const n = Number(request.url?.slice(1));
  const children = [2 * n + 1, 2 * n + 2].filter((child) => child < 15);
  response.end(children.map((child) => `<a href="/${child}">${child}</a>`).join(''));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const root = `http://127.0.0.1:${(server.address() as AddressInfo).port}/0`;

const variants: SchedulerOptions[] = [
  {},
  { order: 'lifo' },
  { depthPriority: -1 },
  { order: 'lifo', depthPriority: 1 },
  { levelLimit: 2 },
  { levelLimit: 2, startDepth: 0 },
  { levelLimit: 3, order: 'lifo' },
];

for (const options of variants) {
  const visited: (string | null)[] = [];
  await Spider.create({
    process(page) {
      visited.push(page.getUrl().regex('/(\\d+)$').get());
      page.addTargetRequests(page.getHtml().links().all());
    },
  })
    .setScheduler(new QueueScheduler(options))
    .addUrl(root)
    .run();
  console.log(JSON.stringify(options).padEnd(36), visited.join(' '));
}
server.close();
