import type { CheerioAPI } from 'cheerio';
import type { Element } from 'domhandler';
import { inputValue } from './input-value.js';

/** A name and value that a form submits. */
export interface Entry {
  name: string;
  value: string;
  /** From a file input, which is sent with no file chosen. */
  isFile?: boolean;
}

const TABLE_PARTS = new Set(['table', 'thead', 'tbody', 'tfoot', 'tr']);
/** Controls in these are not part of the page. */
const INERT = new Set(['template', 'datalist']);

function ancestorsOf(element: Element): Element[] {
  const ancestors: Element[] = [];
  for (let node = element.parent; node; node = node.parent) if ('attribs' in node) ancestors.push(node);
  return ancestors;
}

/** Each form of a page with the controls that it owns, both in document order. */
export function formsOf($: CheerioAPI): Map<Element, Element[]> {
  const elements = $('form, input, button, select, textarea')
    .toArray()
    .filter((element) => !ancestorsOf(element).some(({ name }) => INERT.has(name)));
  const forms = new Map(elements.filter(({ name }) => name === 'form').map((form) => [form, [] as Element[]]));
  const byId = new Map([...forms.keys()].reverse().map((form) => [form.attribs.id, form]));
  // A <form> written between a table's rows is left empty by the parser, yet owns the controls that follow it.
  let inTable: { form: Element; table: Element | undefined } | undefined;
  for (const element of elements) {
    const ancestors = ancestorsOf(element);
    if (element.name === 'form') {
      const table = ancestors.find(({ name }) => name === 'table');
      inTable = TABLE_PARTS.has(ancestors[0]?.name) ? { form: element, table } : undefined;
      continue;
    }
    const around = ancestors.find((ancestor) => ancestor.name === 'form' || ancestor === inTable?.table);
    const nearest = around?.name === 'table' ? inTable?.form : around;
    const owner = element.attribs.form === undefined ? nearest : byId.get(element.attribs.form);
    if (owner) forms.get(owner)?.push(element);
  }
  return forms;
}

/** An input's or button's type as a browser reads it; the tag name for any other control. */
export function typeOf({ name, attribs }: Element): string {
  const type = attribs.type?.toLowerCase();
  if (name === 'button') return type === 'reset' || type === 'button' ? type : 'submit';
  return name === 'input' ? (type ?? 'text') : name;
}

export function isSubmitButton(control: Element): boolean {
  return typeOf(control) === 'submit' || typeOf(control) === 'image';
}

/** Whether the control is disabled, itself or by a fieldset in whose first legend it does not stand. */
export function isDisabled(control: Element): boolean {
  if (control.attribs.disabled !== undefined) return true;
  return ancestorsOf(control).some((ancestor, index, ancestors) => {
    if (ancestor.name !== 'fieldset' || ancestor.attribs.disabled === undefined) return false;
    const legend = ancestor.children.find((child) => 'attribs' in child && child.name === 'legend');
    return legend === undefined || legend !== ancestors[index - 1];
  });
}

/** What a checkbox or radio button sends when it is checked. */
export function checkedValue({ attribs }: Element): string {
  return attribs.value ?? 'on';
}

/** What the controls send as the page left them, when `submitter` is pressed. */
export function entriesOf(
  $: CheerioAPI,
  controls: Element[],
  submitter: Element | undefined,
  charset: string,
): Entry[] {
  const checked = controls.filter((control) => typeOf(control) === 'radio' && control.attribs.checked !== undefined);
  const lastChecked = new Map(checked.map((radio) => [radio.attribs.name, radio]));
  return controls.flatMap((control): Entry[] => {
    const { name = '', value = '' } = control.attribs;
    const type = typeOf(control);
    if (isDisabled(control) || (isSubmitButton(control) && control !== submitter)) return [];
    if (type === 'image') return ['x', 'y'].map((axis) => ({ name: name ? `${name}.${axis}` : axis, value: '0' }));
    if (name === '') return [];
    switch (type) {
      case 'reset':
      case 'button':
        return [];
      case 'checkbox':
        return control.attribs.checked === undefined ? [] : [{ name, value: checkedValue(control) }];
      case 'radio':
        return lastChecked.get(name) === control ? [{ name, value: checkedValue(control) }] : [];
      case 'select':
        return selectedValues($, control).map((selected) => ({ name, value: selected }));
      case 'textarea':
        return [{ name, value: $(control).text() }];
      case 'file':
        return [{ name, value: '', isFile: true }];
      case 'hidden':
        return [{ name, value: name.toLowerCase() === '_charset_' ? charset : value }];
      case 'submit':
        return [{ name, value: control.name === 'input' ? (control.attribs.value ?? 'Submit') : value }];
      default:
        return [{ name, value: inputValue(type, control.attribs) }];
    }
  });
}

function selectedValues($: CheerioAPI, select: Element): string[] {
  const options = $(select).find('option').toArray();
  const isEnabled = (option: Element): boolean =>
    option.attribs.disabled === undefined && !$(option).parent().is('optgroup[disabled]');
  let selected = options.filter(({ attribs }) => attribs.selected !== undefined);
  if (select.attribs.multiple === undefined) {
    const isDropDown = !(Number(select.attribs.size) > 1);
    const shown = selected.at(-1) ?? (isDropDown ? options.find(isEnabled) : undefined);
    selected = shown ? [shown] : [];
  }
  const labelOf = (option: Element): string =>
    (
      $(option)
        .text()
        .match(/[^\t\n\f\r ]+/g) ?? []
    ).join(' ');
  return selected.filter(isEnabled).map((option) => option.attribs.value ?? labelOf(option));
}
