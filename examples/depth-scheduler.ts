// A level limit written by hand, as WebMagic programs do it. `new QueueScheduler({ levelLimit: 3 })` is the short way.
import { type MaybePromise, type Page, type PageProcessor, QueueScheduler, Request, Spider, type Task } from 'silkline';
import { startDemoSite } from './demo-site.js';

class DepthScheduler extends QueueScheduler {
  constructor(private readonly levelLimit: number) {
    super();
  }

  protected override pushWhenNoDuplicate(request: Request, task: Task): MaybePromise<void> {
    if (request.getExtra('depth') === undefined) request.putExtra('depth', 1);
    if (request.getExtra<number>('depth') <= this.levelLimit) return super.pushWhenNoDuplicate(request, task);
  }
}

class DocsProcessor implements PageProcessor {
  process(page: Page): void {
    const depth = page.getRequest().getExtra<number>('depth');
    page.putField('depth', depth);
    page.putField('title', page.getHtml().xpath('//title/text()'));
    for (const url of page.getHtml().links().all()) {
      page.addTargetRequest(new Request(url).putExtra('depth', depth + 1));
    }
  }
}

const site = await startDemoSite();
await Spider.create(new DocsProcessor())
  .addUrl(`${site.url}/docs/`)
  .setScheduler(new DepthScheduler(3))
  .addPipeline({ process: (item) => console.log(item.get('depth'), item.get('title')) })
  .run();
site.close();
