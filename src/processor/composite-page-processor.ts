import { having } from '../core/checks.js';
import type { MaybePromise, PageProcessor } from '../core/contracts.js';
import { MatchOther } from '../core/match-other.js';
import type { Page } from '../core/page.js';
import type { Request } from '../core/request.js';
import { Site } from '../core/site.js';

/** One kind of page in a `CompositePageProcessor`. */
export interface SubPageProcessor {
  /** After a redirect, `request` has the final URL. */
  match(request: Request): MaybePromise<boolean>;
  /** `MatchOther.YES` lets later sub-processors have the page too. */
  processPage(page: Page): MaybePromise<MatchOther | void>;
}

/** Gives each page to the first sub-processor that matches it. A page that none matches yields nothing. */
export class CompositePageProcessor implements PageProcessor {
  #site: Site;
  #parts: SubPageProcessor[] = [];

  constructor(site = Site.me()) {
    this.#site = site;
  }

  getSite(): Site {
    return this.#site;
  }

  /** A Spider reads the Site when it is created, so this precedes `Spider.create`. */
  setSite(site: Site): this {
    this.#site = site;
    return this;
  }

  /** Adds a part, which is tried after those added before it. */
  addSubPageProcessor(part: SubPageProcessor): this {
    return this.setSubPageProcessors(...this.#parts, part);
  }

  /** Replaces all of the parts. */
  setSubPageProcessors(...parts: SubPageProcessor[]): this {
    this.#parts = parts.map((part) => having(part, 'a sub-processor', 'processPage'));
    return this;
  }

  async process(page: Page): Promise<void> {
    for (const part of this.#parts) {
      if ((await part.match(page.getRequest())) && (await part.processPage(page)) !== MatchOther.YES) return;
    }
  }
}
