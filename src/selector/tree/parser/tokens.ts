import type { html, Token } from 'parse5';
import { type Attribute, isSelfClosing, readAttributes } from '../attributes.js';
import type { Tag } from '../tags.js';

/**
 * Splits text as parse5 expects it: into runs of white space, of NUL and of other characters. In the body, only white
 * space at the start is treated apart.
 */
export function runsOf(text: string, isInBody: boolean): string[] {
  const at = text.search(/[^ \t\n\f]/);
  if (at < 0) return [text];
  if (isInBody && !text.includes('\0')) return at === 0 ? [text] : [text.slice(0, at), text.slice(at)];
  return text.match(/[ \t\n\f]+|\0+|[^ \t\n\f\0]+/g)!;
}

/** A tag token that reads its attributes only if the tree builder asks. */
export class TagToken implements Token.TagToken {
  tagName: string;
  tagID: html.TAG_ID;
  ackSelfClosing = false;
  location = null;
  list: Attribute[] | undefined = undefined;

  constructor(
    readonly type: Token.TagToken['type'],
    readonly tag: Tag,
    readonly source: string,
    readonly start: number,
  ) {
    this.tagName = tag.name;
    this.tagID = tag.id;
  }

  get attrs(): Attribute[] {
    return (this.list ??= readAttributes(this.source, this.start));
  }

  get selfClosing(): boolean {
    return isSelfClosing(this.source, this.start);
  }
}
