import { attributeReader, CONTENT_READERS, type Reader } from '../readers.js';
import { findGroups } from '../regex.js';
import { Name } from '../tree/names.js';
import { type Element, isElement, type Node } from '../tree/nodes.js';
import { outerHtml } from '../tree/serialize.js';
import { isText, ownTexts } from '../tree/text.js';
import { type NodeFilter, listed, AXIS_READERS, type AxisReader } from './axes.js';
import { localNameOf, nameOf } from './names.js';
import { isInstruction, isLeaf, isVisible, leaf } from './run.js';
import { attributeNameOf, type NodeTest, type LocationStep } from './syntax.js';

function nameTest(name: string, isPrincipal: (node: Node) => boolean): NodeFilter {
  if (name === '*') return isPrincipal;
  if (name.startsWith('*:')) return (node) => isPrincipal(node) && localNameOf(node) === name.slice(2);
  if (name.endsWith(':*')) return (node) => isPrincipal(node) && node.name!.startsWith(name.slice(0, -1));
  if (isPrincipal !== isElement) return (node) => node.name === name;
  const tag = new Name(name);
  return (node) => isElement(node) && tag.isTagOf(node);
}

function acceptOf({ axis, test }: LocationStep): NodeFilter {
  switch (test.kind) {
    case 'name':
      return nameTest(test.name, axis === 'attribute' || axis === 'namespace' ? isLeaf : isElement);
    case 'text':
      return (node) => isText(node) && isVisible(node);
    case 'comment':
      return (node) => node.type === 'comment';
    case 'processing-instruction':
      return (node) => isInstruction(node) && (test.target === undefined || nameOf(node) === test.target);
    default:
      return isVisible;
  }
}

/** The reader behind one of Xsoup's calls. */
export function readerOf(test: NodeTest): Reader | undefined {
  if (test.kind === 'content') return CONTENT_READERS.get(test.reader);
  if (test.kind === 'nth-text') return (node) => ownTexts(node)[test.index - 1] ?? '';
  if (test.kind !== 'regex') return undefined;
  const read = test.attribute === undefined ? outerHtml : attributeReader(test.attribute);
  return (node, source) => findGroups(test.pattern, test.group, read(node, source) ?? '', 1)[0];
}

/** Reaches one attribute without listing the others. */
function oneAttribute(name: string): AxisReader {
  const read = attributeReader(name);
  const lower = name.toLowerCase();
  return listed((node, run) => {
    const value = read(node, run.source);
    if (value === undefined) return [];
    return [leaf('attribute', node, (node as Element).namespace === undefined ? name : lower, value)];
  });
}

/** How a step finds its nodes, before its predicates. */
export function candidatesOf(step: LocationStep): { readAxis: AxisReader; accept: NodeFilter } {
  const attribute = attributeNameOf({ ...step, predicates: [] });
  if (attribute !== undefined) return { readAxis: oneAttribute(attribute), accept: () => true };
  const read = readerOf(step.test);
  if (read === undefined) return { readAxis: AXIS_READERS[step.axis], accept: acceptOf(step) };
  const readAxis = listed((node, run) => {
    const text = isLeaf(node) ? node.data : read(node, run.source);
    return text === undefined ? [] : [leaf('string', node, '', text)];
  });
  return { readAxis, accept: () => true };
}
