import type { PageProcessor } from '../core/contracts.js';
import type { Page } from '../core/page.js';
import { compileWildcard, matchedParts } from './url-pattern.js';

/** Follows the links that match a pattern, and puts each HTML page's `title`, `html` and main `content`. */
export class SimplePageProcessor implements PageProcessor {
  readonly #patterns: RegExp[];

  /** In `urlPattern`, as in `@TargetUrl`, `.` is literal and `*` is any run without quotes or `#`. */
  constructor(urlPattern: string) {
    this.#patterns = [compileWildcard(urlPattern)];
  }

  process(page: Page): void {
    if (!page.isHtml()) return;
    const html = page.getHtml();
    page.addTargetRequests(matchedParts(html.linkTargets(), this.#patterns));
    page.putField('title', html.css('title', 'allText'));
    page.putField('html', html);
    page.putField('content', html.smartContent());
  }
}
