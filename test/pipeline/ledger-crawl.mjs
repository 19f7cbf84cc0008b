// A crawl of ten made-up pages into every kind of file. The first release ran this to write fixtures/killed-outputs.
import { join } from 'node:path';

/** Keeps the sum of its items' numbers in its checkpoint. */
export class Ledger {
  sum = 0;
  #staged = new Map();
  open = (_task, checkpoint) => void (this.sum = checkpoint?.sum ?? 0);
  process = (item) => void this.#staged.set(item.page, item.get('n'));
  flush(pages) {
    for (const page of pages) this.sum += this.#staged.get(page);
    return { checkpoint: { sum: this.sum } };
  }
}

export function outputsIn(silkline, dir) {
  class Odd extends silkline.JsonLinesPipeline {
    match = (request) => /[13579]$/.test(request.getUrl());
    processResult = (item) => this.process(item);
  }
  return [
    new silkline.JsonLinesPipeline(join(dir, 'o.jsonl')),
    new silkline.CsvPipeline(join(dir, 'o.csv')),
    new silkline.CompositePipeline().addSubPipeline(new Odd(join(dir, 'odd.jsonl'))),
    new Ledger(),
  ];
}

export function ledgerSpider(silkline, dir, pipelines, { onPage, ...options } = {}) {
  const spider = silkline.Spider.create({
    async process(page) {
      const n = Number(page.getRequest().getUrl().at(-1));
      page.addItem(n < 4 ? { n } : { n, late: `a,"${n}"` });
      if (n < 9) page.addTargetRequest(`/${n + 1}`);
      await onPage?.(n, spider);
    },
  });
  return spider
    .setDownloader({ download: (request) => new silkline.Page(request, { body: '<p>' }) })
    .setLogger(silkline.createLogger({ level: 'silent' }))
    .setScheduler(new silkline.FileCacheQueueScheduler(join(dir, 'state'), options))
    .setPipelines(pipelines)
    .addUrl('http://shop.test/0');
}
