import type { Source } from './source.js';
import { setOf } from './tree/names.js';
import { attributeOf, type Element, type Node } from './tree/nodes.js';
import { collapseSpace, htmlName, isUnrendered } from './tree/text.js';
import { walk } from './tree/walk.js';

const WIDTH = 80;
const BREAK_BEFORE = setOf('p h1 h2 h3 h4 h5 h6 tr');
const BREAK_AFTER = setOf('br dd dt p h1 h2 h3 h4 h5 h6');

/** Text wrapped at `WIDTH` columns. */
class Lines {
  text = '';
  #width = 0;
  #endsInSpace = true;

  append(piece: string): void {
    if (piece.startsWith('\n')) this.#width = 0;
    if (piece === '' || (piece === ' ' && this.#endsInSpace)) return;
    const words = piece.length + this.#width > WIDTH ? piece.split(/(?<= )/) : [piece];
    for (const word of words) {
      if (word.length + this.#width > WIDTH) {
        this.text += '\n';
        this.#width = 0;
      }
      this.text += word;
      this.#width += word.length;
    }
    this.#endsInSpace = piece.endsWith(' ') || piece.endsWith('\n');
  }
}

/** A node as plain text: paragraphs and list items on lines of their own, and each link's URL after its text. */
export function tidyText(root: Node, source: Source): string {
  const lines = new Lines();
  walk(
    root,
    (node) => {
      const name = htmlName(node);
      if (node.type === 'text') lines.append(collapseSpace(node.data!));
      else if (name === 'li') lines.append('\n * ');
      else if (name === 'dt') lines.append('  ');
      else if (BREAK_BEFORE.has(name)) lines.append('\n');
      return !isUnrendered(node, root);
    },
    (node) => {
      const name = htmlName(node);
      if (BREAK_AFTER.has(name)) lines.append('\n');
      const href = name === 'a' ? attributeOf(node as Element, 'href') : undefined;
      if (href !== undefined) lines.append(` <${source.resolve(href) ?? ''}>`);
    },
  );
  return lines.text;
}
