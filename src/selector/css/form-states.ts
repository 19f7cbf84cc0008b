// The states of form controls as a browser sets them from the markup. A state may depend on elements outside the scope.
import { attributeOf, type Element, isElement, type Node } from '../tree/nodes.js';
import { childrenOf, findElements } from '../tree/walk.js';
import type { Query, Test } from './query.js';

const CONTROL = /^(?:button|input|select|textarea|optgroup|option|fieldset)$/;

function has(node: Node | null, attribute: string): boolean {
  return node !== null && isElement(node) && attributeOf(node, attribute) !== undefined;
}

function typeOf(element: Element): string | undefined {
  return element.name === 'input' ? attributeOf(element, 'type')?.toLowerCase() : undefined;
}

/** The nearest ancestor with this name, or else the top of the tree. */
function enclosing(element: Element, name: string, query: Query): Node {
  const memo = query.memo<Map<string, Node>>(enclosing);
  const passed: Node[] = [];
  let at: Node = element.parent ?? element;
  for (; at.name !== name && at.parent !== null && !memo.get(at)?.has(name); at = at.parent) passed.push(at);
  const found = memo.get(at)?.get(name) ?? at;
  for (const node of passed) memo.set(node, (memo.get(node) ?? new Map<string, Node>()).set(name, found));
  return found;
}

function isDisabledOption(option: Element): boolean {
  return has(option, 'disabled') || (option.parent?.name === 'optgroup' && has(option.parent, 'disabled'));
}

/** A fieldset disables all that it holds, except for its first legend. */
function isInDisabledFieldset(element: Element, query: Query): boolean {
  for (let at = enclosing(element, 'fieldset', query); at.name === 'fieldset';) {
    if (has(at, 'disabled')) {
      const legend = enclosing(element, 'legend', query);
      if (legend.parent !== at || legend !== childrenOf(at).find(({ name }) => name === 'legend')) return true;
    }
    if (at.parent === null) break;
    at = enclosing(at as Element, 'fieldset', query);
  }
  return false;
}

const isDisabled: Test = (element, query) => {
  if (element.name === 'option') return isDisabledOption(element);
  return has(element, 'disabled') || (element.name !== 'optgroup' && isInDisabledFieldset(element, query));
};

/** A list that takes one choice has the last option marked `selected`, and a drop-down with none has its first. */
const isSelected: Test = (option, query) => {
  if (option.name !== 'option') return false;
  const select = enclosing(option, 'select', query) as Element;
  if (select.name !== 'select' || has(select, 'multiple')) return has(option, 'selected');
  const memo = query.memo<Element | undefined>(isSelected);
  if (!memo.has(select)) {
    const options = findElements(select, ({ name }) => name === 'option');
    const isDropDown = !(parseInt(attributeOf(select, 'size') ?? '') > 1);
    const marked = options.findLast((other) => has(other, 'selected'));
    memo.set(select, marked ?? (isDropDown ? options.find((other) => !isDisabledOption(other)) : undefined));
  }
  return memo.get(select) === option;
};

/** Of a form's radio buttons that share a name, the last one marked `checked` is. */
const isChecked: Test = (element, query) => {
  const type = typeOf(element);
  if ((type !== 'radio' && type !== 'checkbox') || !has(element, 'checked')) return isSelected(element, query);
  if (type === 'checkbox' || !attributeOf(element, 'name')) return true;
  const form = enclosing(element, 'form', query);
  const groupOf = (radio: Element): string => JSON.stringify(['name', 'form'].map((name) => attributeOf(radio, name)));
  const memo = query.memo<Map<string, Element>>(isChecked);
  if (!memo.has(form)) {
    const isMarked = (other: Element): boolean =>
      typeOf(other) === 'radio' && has(other, 'checked') && enclosing(other, 'form', query) === form;
    memo.set(form, new Map(findElements(form, isMarked).map((radio) => [groupOf(radio), radio])));
  }
  return memo.get(form)!.get(groupOf(element)) === element;
};

/** The pseudo-classes for those states. */
export const FORM_STATES: [string, Test][] = [
  ['checked', isChecked],
  ['selected', isSelected],
  ['disabled', (element, query) => CONTROL.test(element.name) && isDisabled(element, query)],
  ['enabled', (element, query) => CONTROL.test(element.name) && !isDisabled(element, query)],
];
