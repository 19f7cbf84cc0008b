import { badValue } from '../../core/checks.js';
import { UsageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Fields } from '../../core/result-items.js';
import { checkSelector } from '../../selector/check.js';
import { messageOf } from '../../base/errors.js';
import { SelectorError } from '../../selector/errors.js';
import type { Selectable } from '../../selector/selectable.js';
import { anchored, compileWildcard } from '../url-pattern.js';
import type { AfterExtractor, HasKey, ModelClass, MultiPageModel } from './contracts.js';
import { declarationOf, type UrlRule } from './declarations.js';
import { compileExtraction, type Finder } from './extraction.js';
import { ModelField } from './model-field.js';

/** An instance of a model, with the optional interfaces that it may have. */
export type Model = Fields & Partial<AfterExtractor & HasKey & MultiPageModel>;

/** The links that one `@TargetUrl` or `@HelpUrl` follows. */
export interface LinkSearch {
  patterns: RegExp[];
  region: string | undefined;
}

const MULTI_PAGE_METHODS = ['getPageKey', 'getPage', 'getOtherPages', 'combine'];

/** Names the class or field whose declaration cannot be compiled. */
function compiling<T>(name: string, compile: () => T): T {
  try {
    return compile();
  } catch (cause) {
    throw new (cause instanceof SelectorError ? SelectorError : UsageError)(`${name}: ${messageOf(cause)}`, { cause });
  }
}

function compileRule({ patterns, sourceRegion }: UrlRule): LinkSearch {
  if (sourceRegion) checkSelector('xpath', sourceRegion);
  return { patterns: patterns.map(compileWildcard), region: sourceRegion || undefined };
}

/** The model's `key()`, if it has one. A field may be called `key` too. */
export function keyOf(model: Model): string | undefined {
  return typeof model.key === 'function' ? String(model.key()) : undefined;
}

/** A decorated class, checked and compiled. */
export class PageModel {
  /** The class's name, which labels its items. */
  readonly name: string;
  readonly linkSearches: LinkSearch[];
  readonly isMultiPage: boolean;
  readonly #targets: RegExp[];
  readonly #findRegions: Finder | undefined;
  readonly #isMulti: boolean;
  readonly #fields: ModelField[];

  constructor(readonly modelClass: ModelClass) {
    if (typeof modelClass !== 'function') throw badValue('a model', 'a decorated class', modelClass);
    const name = (this.name = modelClass.name);
    const blank = compiling(name, () => this.rebuild({}));
    const { target, help, extraction, fields } = declarationOf(modelClass);
    const hasContent = fields.size > 0 || blank.afterProcess !== undefined;
    if (!hasContent && !target && !help) {
      throw new UsageError(`${name} is not a model: none of its fields has @ExtractBy, @ExtractByUrl or @ComboExtract`);
    }
    const targets = target ? compiling(name, () => compileRule(target)) : { patterns: [/.+/], region: undefined };
    this.linkSearches = help ? [compiling(name, () => compileRule(help)), targets] : [targets];
    // A class with URL rules alone only leads to other models' pages.
    this.#targets = hasContent ? targets.patterns.map(anchored) : [];
    this.#findRegions = extraction && compiling(name, () => compileExtraction(extraction));
    this.#isMulti = extraction?.multi ?? false;
    this.#fields = [...fields].map(([field, declared]) =>
      compiling(`${name}.${field}`, () => new ModelField(blank, field, declared)),
    );
    this.isMultiPage = MULTI_PAGE_METHODS.every((method) => typeof blank[method] === 'function');
    if (blank.getPageKey && !this.isMultiPage) {
      throw new UsageError(`${name} needs all of ${MULTI_PAGE_METHODS.join(', ')} to be a MultiPageModel`);
    }
  }

  /** The models on a page. Throws if a value cannot be converted. */
  extract(page: Page): Model[] {
    const url = page.getRequest().address.href;
    if (!this.#targets.some((target) => target.test(url))) return [];
    const regions = this.#findRegions?.(page)[0].nodes() ?? [undefined];
    return (this.#isMulti ? regions : regions.slice(0, 1)).flatMap((region) => this.#extractOne(page, region));
  }

  /** An instance with an item's fields. Items are plain data, since they may come from another thread. */
  rebuild(fields: Fields): Model {
    return Object.assign(new this.modelClass(), fields);
  }

  #extractOne(page: Page, region: Selectable | undefined): Model[] {
    // Every notNull is settled first: what is no model at all cannot have a bad value.
    const matches: string[][] = [];
    for (const field of this.#fields) {
      const texts = field.find(page, region);
      if (!texts) return [];
      matches.push(texts);
    }
    const model = new this.modelClass() as Model;
    for (const [index, field] of this.#fields.entries()) field.fill(model, matches[index]);
    return [model];
  }
}
