import type { PageProcessor } from '../../core/contracts.js';
import { UsageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { ResultItems } from '../../core/result-items.js';
import type { Site } from '../../core/site.js';
import { SilklineError } from '../../base/errors.js';
import { matchedParts } from '../url-pattern.js';
import type { ModelClass } from './contracts.js';
import { keyOf, type Model, PageModel } from './page-model.js';

/** The processor of an `OOSpider`. Give it a `Page.fromHtml` to test models with no network. */
export class ModelPageProcessor implements PageProcessor {
  readonly #site: Site;
  readonly #models = new Map<string, PageModel>();
  #extractLinks = true;

  private constructor(site: Site) {
    this.#site = site;
  }

  /** Throws if a model has a bad selector, pattern or field type. */
  static create(site: Site, ...models: ModelClass[]): ModelPageProcessor {
    const processor = new ModelPageProcessor(site);
    for (const model of models) processor.addPageModel(model);
    return processor;
  }

  /** Checks the model's selectors, patterns and field types, and throws on the first that is wrong. */
  addPageModel(modelClass: ModelClass): this {
    const model = new PageModel(modelClass);
    if ((this.#models.get(model.name) ?? model).modelClass !== modelClass) {
      throw new UsageError(`two models are named "${model.name}"; rename one, since items are labelled by that name`);
    }
    this.#models.set(model.name, model);
    return this;
  }

  /** With false, the only links followed are those that `afterProcess` adds. */
  setExtractLinks(extractLinks: boolean): this {
    this.#extractLinks = extractLinks;
    return this;
  }

  getSite(): Site {
    return this.#site;
  }

  /** @internal The model that an item stands for; undefined for an item that no model made. */
  modelOf(item: ResultItems): object | undefined {
    const { type } = item.label;
    return type === undefined ? undefined : this.#models.get(type)?.rebuild(item.getAll());
  }

  /** @internal The registered models whose parts must be joined. */
  getMultiPageModels(): PageModel[] {
    return [...this.#models.values()].filter((model) => model.isMultiPage);
  }

  async process(page: Page): Promise<void> {
    if (this.#extractLinks && page.isHtml()) this.#follow(page);
    for (const pageModel of this.#models.values()) {
      for (const model of extractOrFail(pageModel, page)) {
        if (model.afterProcess) await model.afterProcess(page);
        if (pageModel.isMultiPage) hurryOtherParts(model, page);
        page.addItem(model, { type: pageModel.name, key: keyOf(model) });
      }
    }
  }

  #follow(page: Page): void {
    const html = page.getHtml();
    let everyLink: string[] | undefined;
    for (const { linkSearches } of this.#models.values()) {
      for (const { patterns, region } of linkSearches) {
        const links = region ? html.xpath(region).linkTargets() : (everyLink ??= html.linkTargets());
        page.addTargetRequests(matchedParts(links, patterns));
      }
    }
  }
}

/** A bad value fails the page, but not the pages behind it. */
function extractOrFail(pageModel: PageModel, page: Page): Model[] {
  try {
    return pageModel.extract(page);
  } catch (error) {
    if (!(error instanceof SilklineError)) throw error;
    page.fail(error);
    return [];
  }
}

/** Fetched in the order found, every first part would wait in the checkpoint until all the others had been seen. */
function hurryOtherParts(part: Model, page: Page): void {
  const key = String(part.getPageKey?.());
  for (const link of page.getTargetRequests()) {
    if (link.getPriority() === 0 && link.getUrl().includes(key)) link.setPriority(1);
  }
}
