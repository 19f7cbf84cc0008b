import type { LengthLimit } from './length-limit.js';

/** Quotations and list items nested deeper than this are not indented further. */
const MAX_NESTING = 20;

/** A list, whose items follow each other with no blank line for as long as each is one block. */
export interface List {
  /** The number of the next item; undefined in a list of bullets. */
  next: number | undefined;
  step: 1 | -1;
  /** The last item that was written. */
  last?: Container;
}

/** A quotation, list item or footnote: `marker` goes before its first line, and `indent` before the others. */
export interface Container {
  marker: string;
  readonly indent: string;
  readonly list: List | undefined;
  /** How many blocks it has, those in its own containers aside. Undefined until its marker is written. */
  blocks: number | undefined;
}

/** Puts blocks one after another, inside the containers that are open. A container with no content leaves no trace. */
export class BlockWriter {
  markdown = '';
  readonly #limit: LengthLimit;
  readonly #open: Container[] = [];
  #tooDeep = 0;
  /** The innermost container of the last block, if that was a paragraph. */
  #afterParagraphIn: Container | undefined;

  constructor(limit: LengthLimit) {
    this.#limit = limit;
  }

  /** Whether the next block is the first of its container or of the document. */
  get isAtStart(): boolean {
    return this.#open.length > 0 ? this.#open.at(-1)!.blocks === undefined : this.markdown === '';
  }

  openQuotation(): void {
    this.#push('> ', '> ');
  }

  openFootnote(label: string): void {
    this.#push(`[^${label}]: `, '    ');
  }

  openItem(list: List): void {
    const marker = list.next === undefined ? '- ' : `${Math.min(Math.max(list.next, 0), 999_999_999)}. `;
    if (list.next !== undefined) list.next += list.step;
    this.#push(marker, ' '.repeat(marker.length), list);
  }

  /** Makes a task of a list item that has no content yet. */
  markAsTask(isDone: boolean): void {
    const item = this.#open.at(-1);
    if (item?.list !== undefined && item.marker.length === item.indent.length) item.marker += isDone ? '[x] ' : '[ ] ';
  }

  close(): void {
    if (this.#tooDeep > 0) this.#tooDeep--;
    else this.#open.pop();
  }

  write(block: string, isParagraph = false): void {
    const open = this.#open;
    let outer = '';
    let depth = 0;
    for (; depth < open.length && open[depth].blocks !== undefined; depth++) outer += open[depth].indent;
    if (this.markdown !== '') this.markdown += this.#isTight(depth) ? '\n' : `\n${outer.trimEnd()}\n`;
    this.#afterParagraphIn = isParagraph ? open.at(-1) : undefined;
    if (open.length === 0) {
      this.markdown += block;
      return;
    }
    let first = outer;
    let indent = outer;
    for (const container of open.slice(depth)) {
      // A task's box is text, and only a paragraph may follow it.
      const isBoxAllowed = container.list === undefined || (isParagraph && container === open.at(-1));
      first += isBoxAllowed ? container.marker : container.marker.slice(0, container.indent.length);
      indent += container.indent;
      container.blocks = 0;
      if (container.list !== undefined) container.list.last = container;
    }
    open.at(-1)!.blocks!++;
    this.#limit.spend(first.length + outer.length);
    this.markdown += first + (block.includes('\n') ? this.#indented(block, indent) : block);
  }

  #indented(block: string, indent: string): string {
    const [full, blank] = [`\n${indent}`, `\n${indent.trimEnd()}`];
    return block.replace(/\n/g, (_, at: number) => {
      this.#limit.spend(indent.length);
      return block[at + 1] === '\n' ? blank : full;
    });
  }

  /** Whether the container at `depth`, which is about to begin, needs no blank line before it. */
  #isTight(depth: number): boolean {
    const container: Container | undefined = this.#open[depth];
    if (container?.list === undefined) return false;
    if (container.list.last !== undefined) return container.list.last.blocks! <= 1;
    const parent: Container | undefined = this.#open[depth - 1];
    // Only a bullet or the number 1 may interrupt a paragraph.
    return (
      parent?.list !== undefined &&
      parent === this.#afterParagraphIn &&
      parent.blocks === 1 &&
      this.#open.slice(depth).every(({ marker }) => /^(?:-|1\.)/.test(marker))
    );
  }

  #push(marker: string, indent: string, list?: List): void {
    if (this.#open.length === MAX_NESTING) this.#tooDeep++;
    else this.#open.push({ marker, indent, list, blocks: undefined });
  }
}
