import type { PageProcessor } from '../../core/contracts.js';
import { UsageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import { Site } from '../../core/site.js';
import { LinkRules } from '../link-rules.js';
import { blaming } from '../../core/checks.js';
import { compilePick, type Pick } from './pick.js';

/** Settings for `SiteProcessor`: the flags of `silkline crawl`, in camel case. */
export interface SiteProcessorOptions {
  follow?: string[];
  css?: string[];
  xpath?: string[];
}

/** The processor of `silkline crawl`. Its options are plain data, so that worker threads can build it too. */
export class SiteProcessor implements PageProcessor {
  readonly #rules: LinkRules;
  readonly #fields = new Map<string, Pick>();

  constructor({ follow = [], css = [], xpath = [] }: SiteProcessorOptions = {}) {
    this.#rules = blaming('--follow', () => new LinkRules({ allow: follow }));
    for (const field of css) this.#addField('css', field);
    for (const field of xpath) this.#addField('xpath', field);
  }

  get fieldNames(): string[] {
    return [...new Set(['url', 'depth', 'status', 'title', ...this.#fields.keys()])];
  }

  getSite(): Site {
    return Site.me().setStayOnSite(true);
  }

  process(page: Page): void {
    const request = page.getRequest();
    page.putField('url', request.address.href);
    page.putField('depth', request.getDepth());
    page.putField('status', page.getStatusCode());
    page.putField('title', page.isHtml() ? page.getHtml().css('title:not(svg title)', 'allText').get() : null);
    const isMarkup = page.isHtml() || page.getHeader('content-type')?.includes('xml');
    for (const [name, pick] of this.#fields) page.putField(name, isMarkup ? pick(page.getHtml()).get() : null);
    page.addTargetRequests(this.#rules.linksOf(page));
  }

  #addField(kind: 'css' | 'xpath', field: string): void {
    // A bracket before the first "=" shows that the name was left out, as in a[rel=next].
    const [, name, expression] = /^\s*([^=[(/]*[^=[(/\s])\s*=(.*\S.*)$/s.exec(field) ?? [];
    if (!name)
      throw new UsageError(
        `--${kind} "${field}" must be a name and a selector, as in ${kind === 'css' ? 'price=.price' : 'heading=//h1'}`,
      );
    if (this.#fields.has(name)) throw new UsageError(`--${kind}: there are two fields named "${name}"`);
    this.#fields.set(
      name,
      blaming(`--${kind} ${name}`, () => compilePick(kind, expression.trim())),
    );
  }
}
