import { attributeOf, type Node } from '../tree/nodes.js';
import { findElements } from '../tree/walk.js';
import { inherited, localNameOf, nameOf, namespaceOf } from './names.js';
import { type Run, stringValue } from './run.js';
import {
  asBoolean,
  asNumber,
  asText,
  type Compiled,
  type Evaluate,
  toNumber,
  toText,
  USES_NODE,
  USES_POSITION,
  USES_SIZE,
  type Value,
} from './values.js';

export interface Definition {
  type: Compiled['type'];
  /** The least and the most arguments. */
  arity: [number, number];
  uses?: number;
  /** Its argument must be a node-set. */
  needsNodes?: boolean;
  build(args: Compiled[]): Evaluate;
}

function pure<Argument>(
  type: Compiled['type'],
  arity: [number, number],
  convert: (argument: Compiled) => Evaluate<Argument>,
  apply: (...values: Argument[]) => Value,
): Definition {
  const build = (args: Compiled[]): Evaluate => {
    const parts = args.map(convert);
    return (node, run, position, size) => apply(...parts.map((part) => part(node, run, position, size)));
  };
  return { type, arity, build };
}

const asIs = ({ evaluate }: Compiled): Evaluate => evaluate;
const asNodes = ({ evaluate }: Compiled): Evaluate<Node[]> => evaluate as Evaluate<Node[]>;

function ofFirstNode(read: (node: Node) => string): Definition {
  return { ...pure('string', [0, 1], asNodes, ([node]) => (node ? read(node) : '')), needsNodes: true };
}

function substring(text: Value, start: Value, length?: Value): string {
  const from = Math.round(toNumber(start));
  const to = length === undefined ? Infinity : from + Math.round(toNumber(length));
  return from < to
    ? Array.from(toText(text))
        .slice(Math.max(from - 1, 0), Math.max(to - 1, 0))
        .join('')
    : '';
}

function translate(text: string, from: string, to: string): string {
  const [old, fresh] = [Array.from(from), Array.from(to)];
  return Array.from(text, (letter) => (old.includes(letter) ? (fresh[old.indexOf(letter)] ?? '') : letter)).join('');
}

function words(text: string): string[] {
  return text.match(/[^ \t\r\n]+/g) ?? [];
}

function elementsById(value: Value, run: Run): Node[] {
  const byId = run.once(elementsById, null, () => {
    const elements = findElements(run.scope, () => true).reverse();
    return new Map(elements.map((element) => [attributeOf(element, 'id'), element]));
  });
  const ids = (typeof value === 'object' ? value.map(stringValue) : [toText(value)]).flatMap(words);
  return run.sorted(ids.flatMap((id) => byId.get(id) ?? []));
}

const count: Definition['build'] = ([nodes]) => {
  const evaluate = asNodes(nodes);
  return nodes.path?.count ?? ((...context) => evaluate(...context).length);
};

const lang: Definition['build'] = ([argument]) => {
  const wanted = asText(argument);
  return (...context) => {
    const actual = inherited(context[0], 'xml:lang', 'lang');
    return actual !== undefined && `${actual}-`.toLowerCase().startsWith(`${wanted(...context)}-`.toLowerCase());
  };
};

/** XPath 1.0's functions, and `ends-with`. One whose only argument is optional takes the context node by default. */
export const FUNCTIONS: Record<string, Definition> = {
  last: { type: 'number', arity: [0, 0], uses: USES_SIZE, build: () => (_node, _run, _position, size) => size },
  position: { type: 'number', arity: [0, 0], uses: USES_POSITION, build: () => (_node, _run, position) => position },
  count: { type: 'number', arity: [1, 1], needsNodes: true, build: count },
  id: {
    type: 'nodes',
    arity: [1, 1],
    build:
      ([ids]) =>
      (...context) =>
        elementsById(ids.evaluate(...context), context[1]),
  },
  'local-name': ofFirstNode(localNameOf),
  'namespace-uri': ofFirstNode(namespaceOf),
  name: ofFirstNode(nameOf),
  string: pure('string', [0, 1], asText, (text) => text),
  concat: pure('string', [2, Infinity], asText, (...texts) => texts.join('')),
  'starts-with': pure('boolean', [2, 2], asText, (text, part) => text.startsWith(part)),
  'ends-with': pure('boolean', [2, 2], asText, (text, part) => text.endsWith(part)),
  contains: pure('boolean', [2, 2], asText, (text, part) => text.includes(part)),
  'substring-before': pure('string', [2, 2], asText, (text, part) => text.slice(0, Math.max(text.indexOf(part), 0))),
  'substring-after': pure('string', [2, 2], asText, (text, part) =>
    text.includes(part) ? text.slice(text.indexOf(part) + part.length) : '',
  ),
  substring: pure('string', [2, 3], asIs, substring),
  'string-length': pure('number', [0, 1], asText, (text) => Array.from(text).length),
  'normalize-space': pure('string', [0, 1], asText, (text) => words(text).join(' ')),
  translate: pure('string', [3, 3], asText, translate),
  boolean: pure('boolean', [1, 1], asBoolean, (value) => value),
  not: pure('boolean', [1, 1], asBoolean, (value) => !value),
  true: pure<boolean>('boolean', [0, 0], asBoolean, () => true),
  false: pure<boolean>('boolean', [0, 0], asBoolean, () => false),
  lang: { type: 'boolean', arity: [1, 1], uses: USES_NODE, build: lang },
  number: pure('number', [0, 1], asNumber, (value) => value),
  sum: {
    ...pure('number', [1, 1], asNodes, (nodes) => nodes.reduce((sum, node) => sum + toNumber(stringValue(node)), 0)),
    needsNodes: true,
  },
  floor: pure('number', [1, 1], asNumber, Math.floor),
  ceiling: pure('number', [1, 1], asNumber, Math.ceil),
  round: pure('number', [1, 1], asNumber, Math.round),
};
