// A crawl on a file cache in the current folder, which /poison may kill: crashing-crawl.mjs <options as JSON>
import { writeSync } from 'node:fs';
import { FileCacheQueueScheduler, JsonLinesPipeline, Request, Spider, Task } from 'silkline';

const { url, diesIn, isKilledAtCommit, claims } = JSON.parse(process.argv[2]);
const scheduler = new FileCacheQueueScheduler('state');
const die = () => process.kill(process.pid, 'SIGKILL');

if (claims) {
  const task = new Task();
  for (const path of ['/a', '/b']) scheduler.push(new Request(`https://shop.test${path}`), task);
  const out = [scheduler.poll(task), scheduler.poll(task)];
  for (const path of claims) {
    const request = out.find((polled) => polled.getUrl().endsWith(path));
    writeSync(1, `${path} ${scheduler.claim(request, 'tea') ? 'wins' : 'loses'}\n`);
  }
  die();
}

const stats = await Spider.create({
  process(page) {
    const path = new URL(page.getUrl().get()).pathname;
    if (diesIn === 'processor' && path === '/poison') die();
    page.addItem({ path });
    page.addTargetRequests(page.getHtml().links().all());
  },
})
  .setScheduler(scheduler)
  .addPipeline({ process: (item) => diesIn === 'pipeline' && item.get('path') === '/poison' && die() })
  .addPipeline({
    process() {},
    flush(pages) {
      if (pages.some((page) => isKilledAtCommit || (diesIn === 'flush' && page.url.endsWith('/poison')))) die();
    },
  })
  .addPipeline(new JsonLinesPipeline('items.jsonl'))
  .thread(8)
  .addUrl(url)
  .run();
console.log(JSON.stringify(stats));
