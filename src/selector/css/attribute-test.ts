import type { AttributeSelector } from 'css-what';
import { hasWord, Name, setOf } from '../tree/names.js';
import { XHTML } from '../tree/nodes.js';
import type { Test } from './query.js';

/** Attributes whose values HTML compares without regard to case. */
const CASELESS = setOf(`accept accept-charset align alink axis bgcolor charset checked clear codetype color compact
  declare defer dir direction disabled enctype face frame hreflang http-equiv lang language link media method multiple
  nohref noresize noshade nowrap readonly rel rev rules scope scrolling selected shape target text type valign valuetype
  vlink`);

const COMPARISONS: Record<string, (actual: string, wanted: string) => boolean> = {
  exists: () => true,
  equals: (actual, wanted) => actual === wanted,
  not: (actual, wanted) => actual !== wanted,
  element: (actual, wanted) => hasWord(actual, wanted),
  start: (actual, wanted) => wanted !== '' && actual.startsWith(wanted),
  end: (actual, wanted) => wanted !== '' && actual.endsWith(wanted),
  any: (actual, wanted) => wanted !== '' && actual.includes(wanted),
  hyphen: (actual, wanted) => actual === wanted || actual.startsWith(`${wanted}-`),
};

/** The name that `prefix|name` stands for. Prefixes are matched as the document writes them. */
export function qualifiedName({ namespace, name }: { namespace: string | null; name: string }): Name {
  return new Name(namespace && namespace !== '*' ? `${namespace}:${name}` : name);
}

/** Text that an attribute must hold, to the letter, for the selector to match. */
export function requiredTextIn({ name, value, action, ignoreCase }: AttributeSelector): string | undefined {
  return (action as string) === 'not' || ignoreCase === true || CASELESS.has(name.toLowerCase()) ? undefined : value;
}

/** Compiles `[name=value]` and its kin, `.class` and `#id`. */
export function attributeTest(selector: AttributeSelector): Test {
  const { value, ignoreCase } = selector;
  const action: string = selector.action;
  const name = qualifiedName(selector);
  const compare = COMPARISONS[action];
  const lower = value.toLowerCase();
  const caselessInHtml = ignoreCase === null && CASELESS.has(selector.name.toLowerCase());
  const whenMissing = action === 'not' && value !== '';
  return (element) => {
    const actual = name.valueIn(element);
    if (actual === undefined) return whenMissing;
    const isCaseless = ignoreCase === true || (caselessInHtml && element.namespace === XHTML);
    return isCaseless ? compare(actual.toLowerCase(), lower) : compare(actual, value);
  };
}
