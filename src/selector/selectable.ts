import { compileOnce } from './compile-once.js';
import { markdownOf } from './content/markdown/writer.js';
import { readRecords } from './content/tables/records.js';
import { compileCss } from './css/compile-css.js';
import { detach } from '../base/detach.js';
import { compileJsonPath, JsonText } from './json/json-path.js';
import { addTargets, attributeReader, CONTENT_READERS, readLinks } from './readers.js';
import { compileRegex, compileReplace } from './regex.js';
import { Source } from './source.js';
import type { Node } from './tree/nodes.js';
import { allText, textContent } from './tree/text.js';
import { compileXPath } from './xpath/xsoup.js';

/** A selector of your own, for `Selectable.select` and `selectList`. */
export interface Selector {
  /** One result from the text, or null if it has none. */
  select(text: string): string | null | undefined;
  /** Every result from the text. */
  selectList(text: string): string[];
}

/** One result: a string, a JSON document, or a node together with its document. */
type Item = string | JsonText | { node: Node; source: Source };

const readerOf = compileOnce(
  'attribute name',
  (name) => CONTENT_READERS.get(name.toLowerCase()) ?? attributeReader(name),
);

function textOf(item: Item): string {
  if (typeof item === 'string') return item;
  return item instanceof JsonText ? item.text : item.source.markupOf(item.node);
}

/** A list of elements or strings. Each step gives a new list; `get()` and `all()` end the chain. */
export class Selectable {
  readonly #source: Source | undefined;
  /** The items, or a search that finds at least the first `limit` of them. */
  #items: Item[] | ((limit: number) => Item[]);

  /** Start a chain with `Html`, `Json` or `PlainText`. */
  protected constructor(items: Item[] | ((limit: number) => Item[]), source?: Source) {
    this.#items = items;
    this.#source = source;
  }

  /**
   * The elements that match a CSS selector, within each selected element and including it. With `attribute`, one
   * string for each: an attribute's value ('' if missing), `abs:href`, `text`, `allText`, `tidyText`, `innerHtml` or
   * `outerHtml`.
   */
  css(selector: string, attribute?: string): Selectable {
    const find = compileCss(selector);
    const read = attribute === undefined ? undefined : readerOf(attribute);
    return this.#fromNodes((scope, source, limit) =>
      find(scope, limit).map((node) => (read ? (read(node, source) ?? '') : { node, source })),
    );
  }

  /** The same as `css`. */
  $(selector: string, attribute?: string): Selectable {
    return this.css(selector, attribute);
  }

  /** The results of an XPath 1.0 expression, with Xsoup's rules, within each selected element and including it. */
  xpath(expression: string): Selectable {
    const search = compileXPath(expression);
    return this.#fromNodes((scope, source, limit) =>
      search(scope, source, limit).map((node) => (typeof node === 'string' ? node : { node, source })),
    );
  }

  /** The values at a JSONPath in each result, or in each element's text. Objects and arrays come as JSON. */
  jsonPath(path: string): Selectable {
    const search = compileJsonPath(path);
    return this.#step((item) => {
      if (item instanceof JsonText) return search(item);
      return search(new JsonText(typeof item === 'string' ? item : textContent(item.node)));
    });
  }

  /** Each element's text as a reader sees it. A result that is a string stays as it is. */
  allText(): Selectable {
    return this.#step((item) => [typeof item !== 'string' && 'node' in item ? allText(item.node) : item]);
  }

  /** Each result as GitHub-flavoured Markdown, with absolute URLs. Text that looks like markup is escaped. */
  markdown(): Selectable {
    return this.#fromNodes((node, source) => [markdownOf(node, source)]);
  }

  /**
   * The rows of each selected table, or of each table of data within the selection, as objects keyed by its headings.
   * A cell that spans rows or columns gives its text to each of them.
   */
  records(): Record<string, string>[] {
    return this.#take(Infinity).flatMap((item) => {
      const { node, source } = this.#parsed(item);
      return readRecords(node, source.url);
    });
  }

  /** The absolute URL of each `<a href>`, in order, with repeats and fragments. A malformed one is left out. */
  links(): Selectable {
    return this.#fromNodes(readLinks);
  }

  /** The pages that `links()` lead to: the http and https URLs without their fragments, each once and in order. */
  linkTargets(): string[] {
    const targets = new Set<string>();
    for (const item of this.#take(Infinity)) {
      const { node, source } = this.#parsed(item);
      addTargets(node, source, targets);
    }
    return [...targets];
  }

  /**
   * Every match of a pattern: its `group`, by default the first if it has one. A string ignores case and lets `.`
   * match line ends; a RegExp keeps its own flags.
   */
  regex(pattern: string | RegExp, group?: number): Selectable {
    return this.#fromTexts(compileRegex(pattern, group));
  }

  /** Each result with every match of `pattern` replaced. `$0` is the match and `$1` its first group. */
  replace(pattern: string | RegExp, replacement: string): Selectable {
    const replace = compileReplace(pattern, replacement);
    return this.#fromTexts((text) => [replace(text)]);
  }

  /** The one result, if any, that your selector finds in each of these. */
  select(selector: Pick<Selector, 'select'>): Selectable {
    return new Selectable(
      this.all().flatMap((text) => selector.select(text) ?? []),
      this.#source,
    );
  }

  /** All the results that your selector finds in each of these. */
  selectList(selector: Pick<Selector, 'selectList'>): Selectable {
    return new Selectable(
      this.all().flatMap((text) => selector.selectList(text)),
      this.#source,
    );
  }

  /** Each result as a selection of its own. */
  nodes(): Selectable[] {
    return this.#take(Infinity).map((item) => new Selectable([item], this.#source));
  }

  /** The first result, or null. An element gives its markup. */
  get(): string | null {
    const items = this.#take(1);
    return items.length === 0 ? null : detach(textOf(items[0]));
  }

  /** Every result. */
  all(): string[] {
    return this.#take(Infinity).map((item) => detach(textOf(item)));
  }

  /** Whether there is any result. */
  match(): boolean {
    return this.#take(1).length > 0;
  }

  /** The first result, or ''. */
  toString(): string {
    return this.get() ?? '';
  }

  /** The first result, so that `JSON.stringify` shows it. */
  toJSON(): string | null {
    return this.get();
  }

  #take(limit: number): Item[] {
    if (typeof this.#items !== 'function') return this.#items;
    const items = this.#items(limit);
    if (items.length < limit) this.#items = items;
    return items;
  }

  /** A step that runs only when its results are asked for, and only as far as they are. */
  #step(apply: (item: Item, limit: number) => Item[]): Selectable {
    const source = this.#source;
    const settle = (): unknown => step.#take(Infinity);
    const step: Selectable = new Selectable((limit) => {
      source?.forget(settle);
      const first = this.#take(limit);
      if (first.length === 0) return [];
      const found = apply(first[0], limit);
      if (found.length >= limit) return found;
      const items = this.#take(Infinity);
      for (let i = 1; i < items.length && found.length < limit; i++) {
        for (const result of apply(items[i], limit - found.length)) found.push(result);
      }
      return found;
    }, source);
    source?.defer(settle);
    return step;
  }

  #fromTexts(apply: (text: string, limit: number) => string[]): Selectable {
    return this.#step((item, limit) => apply(textOf(item), limit));
  }

  /** A step on elements. */
  #fromNodes(apply: (node: Node, source: Source, limit: number) => Item[]): Selectable {
    return this.#step((item, limit) => {
      const { node, source } = this.#parsed(item);
      return apply(node, source, limit);
    });
  }

  /** A string is parsed as HTML. */
  #parsed(item: Item): { node: Node; source: Source } {
    if (typeof item !== 'string' && 'node' in item) return item;
    const source = Source.ofFragment(textOf(item), this.#source);
    return { node: source.root, source };
  }
}
