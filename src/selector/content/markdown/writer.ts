import type { Source } from '../../source.js';
import { setOf } from '../../tree/names.js';
import { attributeOf, childNodes, type Element, isElement, type Node } from '../../tree/nodes.js';
import { BLOCKS, htmlName, isUnrendered } from '../../tree/text.js';
import { walk } from '../../tree/walk.js';
import { gridOf, isDataTable } from '../tables/grid.js';
import { BlockWriter, type List } from './blocks.js';
import { codeOf, fencedCode, isLineNumbers } from './code-block.js';
import * as conventions from './conventions.js';
import { Footnotes } from './footnotes.js';
import { DELETED, EMPHASIS, InlineWriter, linkStyle, STRONG, type Style, tagStyle } from './inline.js';
import { LengthLimit } from './length-limit.js';
import { pipeTable } from './pipe-table.js';
import { imageUrl, safeUrl } from './urls.js';

/** Elements with text that a page does not show. */
const UNSHOWN = setOf('head title desc metadata defs datalist annotation annotation-xml');
/** Elements whose text must not run into their neighbours'. */
const SET_APART = setOf('audio button canvas input option select svg text textarea video');

const PLAIN_BLOCKS = new Set([...BLOCKS].filter((name) => !UNSHOWN.has(name) && !SET_APART.has(name)));

/** What the writers of a selection and of its cells share. */
interface Shared {
  source: Source;
  limit: LengthLimit;
  footnotes: Footnotes;
}

/** What a writer's root is. A cell has no blocks, only lines. A caption has no grids, so that writers nest only so deep. */
type Role = 'selection' | 'caption' | 'cell';

/** Walks a tree and writes each element by its meaning. A method that takes an element says whether to go into it. */
class MarkdownWriter {
  readonly #shared: Shared;
  readonly #root: Node;
  readonly #role: Role;
  readonly #inline: InlineWriter;
  readonly #blocks: BlockWriter;
  /** What is to be done at the end of some open elements, innermost last. */
  readonly #exits: { element: Node; run: () => void }[] = [];
  readonly #lists: (List & { hasOpenItem: boolean })[] = [];
  /** The level of the heading that is being written, or 0. */
  #heading = 0;
  #admonition: Element | undefined;
  #footnote: Element | undefined;
  #hasFormula = false;

  constructor(shared: Shared, root: Node, role: Role) {
    this.#shared = shared;
    this.#root = root;
    this.#role = role;
    this.#inline = new InlineWriter(shared.limit, role === 'cell');
    this.#blocks = new BlockWriter(shared.limit);
  }

  write(): string {
    const exits = this.#exits;
    const leave = (node: Node): void => {
      while (exits.length > 0 && exits[exits.length - 1].element === node) exits.pop()!.run();
    };
    const enter = (node: Node): boolean => {
      if (node.type === 'text') {
        this.#inline.text(node.data!);
        return false;
      }
      if (!isElement(node) || this.#element(node)) return true;
      leave(node);
      return false;
    };
    walk(this.#root, enter, leave);
    if (this.#role === 'cell') return this.#inline.take();
    this.#endBlock();
    return this.#blocks.markdown;
  }

  #atEnd(element: Element, run: () => void): true {
    this.#exits.push({ element, run });
    return true;
  }

  readonly #popStyle = (): void => this.#inline.popStyle();
  readonly #space = (): void => this.#inline.space();

  /** Ends the paragraph or heading. */
  readonly #endBlock = (): void => {
    if (this.#role === 'cell') return this.#inline.lineBreak();
    const text = this.#inline.take();
    if (text === '' || (text.length < 4 && /^[\s\u200B]+$/.test(text))) return;
    if (this.#heading === 0) return this.#blocks.write(text, true);
    // A parser drops the `#`s at the end of a heading.
    this.#blocks.write(`${'#'.repeat(this.#heading)} ${text.endsWith('#') ? text.replace(/ (?=#+$)/, ' \\') : text}`);
    this.#heading = 0;
  };

  /** The edge of an element that only sets its text apart, and so does not end a heading. */
  readonly #separate = (): void => (this.#heading > 0 ? this.#inline.space() : this.#endBlock());

  readonly #closeContainer = (): void => {
    this.#endBlock();
    this.#blocks.close();
  };

  #element(element: Element): boolean {
    if (this.#footnote !== undefined && conventions.isBacklink(element, this.#inline.isEmpty && this.#blocks.isAtStart))
      return false;
    if (this.#hasFormula && conventions.repeatsFormula(element)) return false;
    const { name } = element;
    switch (name) {
      case 'span':
        return !((this.#heading > 0 || element.prev?.name?.[0] === 'h') && conventions.isEditLink(element));
      case 'a':
        return this.#link(element);
      case 'code':
      case 'kbd':
      case 'samp':
      case 'tt':
        return element === this.#root && element.parent?.name === 'pre'
          ? this.#codeBlock(element)
          : this.#code(element);
      case 'b':
      case 'strong':
        return this.#heading > 0 || this.#style(element, STRONG);
      case 'em':
      case 'i':
      case 'var':
        return this.#style(element, EMPHASIS);
      case 'del':
      case 's':
      case 'strike':
        return this.#style(element, DELETED);
      case 'ins':
      case 'sub':
      case 'sup':
        return this.#style(element, tagStyle(name));
      case 'br':
        if (this.#heading > 0 || this.#inline.endsInBreak) this.#separate();
        else this.#inline.lineBreak();
        return false;
      case 'img':
        return this.#image(element);
      case 'math':
        return this.#formula(element);
      case 'pre':
      case 'listing':
      case 'xmp':
        return this.#codeBlock(element);
      default:
        return this.#other(element);
    }
  }

  #other(element: Element): boolean {
    const { name } = element;
    if (PLAIN_BLOCKS.has(name)) return this.#role === 'cell' ? this.#blockInCell(element) : this.#block(element);
    if (SET_APART.has(name)) {
      if (conventions.isTaskBox(element) && this.#inline.isEmpty)
        this.#blocks.markAsTask(attributeOf(element, 'checked') !== undefined);
      return this.#setApart(element);
    }
    if (isUnrendered(element, this.#root) || (element !== this.#root && UNSHOWN.has(htmlName(element)))) return false;
    // An XML document does not say which of its elements are blocks.
    if (htmlName(element) === '') return this.#setApart(element);
    const script = conventions.scriptOf(element);
    return script === undefined || this.#style(element, tagStyle(script));
  }

  #setApart(element: Element): true {
    this.#space();
    return this.#atEnd(element, this.#space);
  }

  #style(element: Element, style: Style): true {
    return !this.#inline.pushStyle(style) || this.#atEnd(element, this.#popStyle);
  }

  #code(element: Element): true {
    if (this.#inline.code !== undefined) return true;
    this.#inline.code = element;
    return this.#atEnd(element, () => (this.#inline.code = undefined));
  }

  #link(link: Element): boolean {
    const href = attributeOf(link, 'href');
    if (href === undefined) return true;
    const isInHeading = this.#heading > 0;
    if (href.includes('#')) {
      const label = this.#shared.footnotes.refer(link);
      if (label !== undefined) this.#inline.footnote(label);
      if (label !== undefined || conventions.isPermalink(link, isInHeading)) return false;
      if (isInHeading && href[0] === '#') return true;
    }
    const url = safeUrl(href, this.#shared.source);
    return url === undefined || this.#style(link, linkStyle(url));
  }

  #image(image: Element): false {
    const url = imageUrl(image, this.#shared.source);
    if (url !== undefined) this.#inline.image(url, attributeOf(image, 'alt') ?? '');
    return false;
  }

  /** GitHub reads code between dollar signs as TeX. */
  #formula(math: Element): boolean {
    this.#hasFormula = true;
    const tex = conventions.texOf(math)?.trim();
    if (!tex || this.#inline.code !== undefined) return true;
    this.#inline.text('$');
    this.#inline.code = math;
    this.#inline.text(tex);
    this.#inline.code = undefined;
    this.#inline.text('$');
    return false;
  }

  #codeBlock(block: Element): false {
    this.#endBlock();
    if (this.#role === 'cell') {
      this.#code(block);
      for (const line of codeOf(block).split('\n')) {
        this.#inline.text(line.replaceAll(' ', '\u00A0'));
        this.#inline.lineBreak();
      }
      return false;
    }
    const code = fencedCode(block);
    if (code !== '') this.#blocks.write(code);
    return false;
  }

  #blockInCell(block: Element): true {
    const separate = block.name === 'td' || block.name === 'th' ? this.#space : this.#endBlock;
    separate();
    return this.#atEnd(block, separate);
  }

  #block(block: Element): boolean {
    const { name } = block;
    const label = this.#shared.footnotes.labelOf(block);
    if (label !== undefined) return this.#note(block, label);
    if (block.parent === this.#admonition && conventions.isAdmonitionTitle(block)) return this.#title(block);
    switch (name) {
      case 'h1':
      case 'h2':
      case 'h3':
      case 'h4':
      case 'h5':
      case 'h6':
        this.#endBlock();
        this.#heading = Number(name[1]);
        return this.#atEnd(block, () => {
          this.#endBlock();
          this.#heading = 0;
        });
      case 'ul':
      case 'ol':
      case 'menu':
      case 'dir':
        return this.#list(block);
      case 'li':
        if (this.#lists.length > 0) return this.#item(block);
        break;
      case 'dt':
        this.#title(block);
        return !conventions.isSignature(block) || this.#code(block);
      case 'summary':
        return this.#title(block);
      case 'blockquote':
        return this.#quotation(block);
      case 'div':
      case 'aside':
        if (block === this.#root || !conventions.isAdmonition(block)) break;
        this.#admonition = block;
        return this.#quotation(block);
      case 'hr':
        this.#endBlock();
        if (!this.#blocks.isAtStart) this.#blocks.write('---');
        return false;
      case 'table':
        return this.#table(block);
      case 'td':
        if (block.next !== null && isLineNumbers(block)) return false;
    }
    this.#separate();
    return this.#atEnd(block, this.#separate);
  }

  /** Markdown has no terms or summaries, so each is a paragraph in bold above what it introduces. */
  #title(title: Element): true {
    this.#separate();
    this.#atEnd(title, this.#separate);
    return childNodes(title).some(({ name }) => /^h\d$/.test(name ?? '')) || this.#style(title, STRONG);
  }

  #quotation(quotation: Element): true {
    this.#endBlock();
    this.#blocks.openQuotation();
    return this.#atEnd(quotation, this.#closeContainer);
  }

  #note(note: Element, label: string): true {
    this.#endBlock();
    if (note.name === 'li') this.#closeItem();
    this.#blocks.openFootnote(label);
    this.#footnote = note;
    return this.#atEnd(note, () => {
      this.#closeContainer();
      this.#footnote = undefined;
    });
  }

  #list(list: Element): true {
    this.#endBlock();
    const isReversed = list.name === 'ol' && attributeOf(list, 'reversed') !== undefined;
    const first = isReversed ? childNodes(list).filter(({ name }) => name === 'li').length : 1;
    const next = list.name === 'ol' ? (integerIn(list, 'start') ?? first) : undefined;
    this.#lists.push({ next, step: isReversed ? -1 : 1, hasOpenItem: false, last: undefined });
    return this.#atEnd(list, () => {
      this.#endBlock();
      this.#closeItem();
      this.#lists.pop();
    });
  }

  /** An item stays open until the next, since pages often put a sublist after its item and not in it. */
  #item(item: Element): true {
    const list = this.#lists.at(-1)!;
    this.#endBlock();
    this.#closeItem();
    if (list.next !== undefined) list.next = integerIn(item, 'value') ?? list.next;
    this.#blocks.openItem(list);
    list.hasOpenItem = true;
    return this.#atEnd(item, this.#endBlock);
  }

  #closeItem(): void {
    const list = this.#lists.at(-1);
    if (list?.hasOpenItem) this.#blocks.close();
    if (list !== undefined) list.hasOpenItem = false;
  }

  /** The cells of a table that lays out the page are written as blocks. */
  #table(table: Element): boolean {
    this.#endBlock();
    const grid = this.#role === 'selection' ? gridOf(table) : undefined;
    if (grid === undefined || !isDataTable(table, grid)) return this.#atEnd(table, this.#endBlock);
    for (const title of [...childNodes(table).filter(({ name }) => name === 'caption'), ...grid.titles]) {
      const markdown = new MarkdownWriter(this.#shared, title, 'caption').write();
      if (markdown !== '') this.#blocks.write(markdown);
    }
    const markdown = pipeTable(
      grid,
      (cell) => new MarkdownWriter(this.#shared, cell, 'cell').write(),
      this.#shared.limit,
    );
    if (markdown !== '') this.#blocks.write(markdown);
    return false;
  }
}

function integerIn(element: Element, attribute: string): number | undefined {
  const value = parseInt(attributeOf(element, attribute) ?? '', 10);
  return Number.isNaN(value) ? undefined : value;
}

/** A node as GitHub-flavoured Markdown, with absolute URLs. */
export function markdownOf(root: Node, source: Source): string {
  const shared = { source, limit: new LengthLimit(source.url), footnotes: new Footnotes(root) };
  return new MarkdownWriter(shared, root, 'selection').write();
}
