import type { ChildNode } from 'domhandler';
import type * as Htmlparser2 from 'htmlparser2';
import { onFirstUse } from '../../base/on-first-use.js';
import { MAX_DEPTH, MAX_NODES, tooDeep, tooManyNodes } from './limits.js';
import type { Node } from './nodes.js';

const htmlparser2 = onFirstUse<typeof Htmlparser2>('htmlparser2');

/** The tree of an XML document. Names keep their case and prefix, and no external entity is read. */
export function parseXml(text: string, url: string | undefined): Node {
  const { DomHandler, Parser } = htmlparser2();
  let nodes = 0;
  class Handler extends DomHandler {
    protected override addNode(node: ChildNode): void {
      if (++nodes > MAX_NODES) throw tooManyNodes(url);
      super.addNode(node);
    }

    override onopentag(name: string, attribs: Record<string, string>): void {
      if (this.tagStack.length > MAX_DEPTH) throw tooDeep(url);
      super.onopentag(name, attribs);
    }
  }
  const handler = new Handler(null, { xmlMode: true });
  new Parser(handler, { xmlMode: true }).end(text.replace(/\r\n?/g, '\n'));
  return handler.root;
}
