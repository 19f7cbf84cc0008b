import type { MaybePromise } from '../core/contracts.js';
import { MatchOther } from '../core/match-other.js';
import type { Page } from '../core/page.js';
import type { Request } from '../core/request.js';
import type { ResultItems } from '../core/result-items.js';
import type { Task } from '../core/task.js';
import type { SubPageProcessor } from './composite-page-processor.js';
import { anchored, compileUrlPattern, type UrlPattern } from './url-pattern.js';

/** A part for both a `CompositePageProcessor` and a `CompositePipeline`, for the URLs that its pattern covers whole. */
export abstract class PatternProcessor implements SubPageProcessor {
  readonly #pattern: RegExp;

  constructor(pattern: UrlPattern) {
    this.#pattern = anchored(compileUrlPattern(pattern));
  }

  match(request: Request): boolean {
    return this.#pattern.test(request.address.href);
  }

  abstract processPage(page: Page): MaybePromise<MatchOther | void>;

  /** Receives the items of matching pages in a `CompositePipeline`. Unless overridden, it leaves them to later parts. */
  processResult(_resultItems: ResultItems, _task: Task): MaybePromise<MatchOther | void> {
    return MatchOther.YES;
  }
}
