import type { CheerioAPI } from 'cheerio';
import type { Element } from 'domhandler';
import { parseAddress, showUrl } from '../web/address.js';
import { checkOptionNames } from '../checks.js';
import { UsageError } from '../errors.js';
import type { Page } from '../page.js';
import { Request } from '../request.js';
import { checkSelector } from '../../selector/check.js';
import { SilklineError } from '../../base/errors.js';
import { LinkResolver } from '../../selector/link-resolver.js';
import { checkedValue, entriesOf, type Entry, formsOf, isDisabled, isSubmitButton, typeOf } from './controls.js';
import { bodyOf, charsetOf, urlEncoded } from './encode.js';

type FieldValue = string | number | boolean | null | readonly (string | number)[];

/** Which form `formRequest` submits, and with what. */
export interface FormOptions {
  /** A CSS selector for the form, or for a control of it. Default: the first form that has the most of `fields`. */
  selector?: string;
  /**
   * Values that replace the form's own, or are added to them. An array repeats the name, and null leaves it out.
   * A boolean checks or clears a checkbox.
   */
  fields?: Readonly<Record<string, FieldValue>>;
  /** A CSS selector for the button to press, or false for none. Default: the form's first that is enabled. */
  submit?: string | false;
}

function badForm(page: Page, problem: string): SilklineError {
  return new SilklineError('BAD_FORM', `cannot submit a form of ${showUrl(page.getRequest().getUrl())}: ${problem}`);
}

/** The request that a browser would send for a form of this page, to give to `page.addTargetRequest`. */
export function formRequest(page: Page, options: FormOptions = {}): Request {
  checkOptionNames('formRequest', options, ['selector', 'fields', 'submit']);
  const [form, controls] = chooseForm(page, options);
  const submitter = chooseSubmitter(page, controls, options.submit);
  const setting = (name: string): string | undefined => submitter?.attribs[`form${name}`] ?? form.attribs[name];
  const charset = charsetOf(form.attribs['accept-charset'], page.getCharset());
  const entries = filledIn(entriesOf(page.$, controls, submitter, charset), options.fields ?? {}, controls);
  const action = actionOf(page, setting('action'));
  const request = new Request(action.href);
  const from = page.getRequest().address;
  const isDowngrade = from.origin.secure && action.protocol === 'http:';
  // Checks against forged requests read Referer and Origin. A browser tells another origin no more than its own.
  if (!isDowngrade)
    request.addHeader('Referer', action.origin === from.origin.href ? from.href : `${from.origin.href}/`);
  if (setting('method')?.toLowerCase() !== 'post') {
    return request.setUrl(`${action.href.split(/[?#]/, 1)[0]}?${urlEncoded(entries, charset)}`);
  }
  const body = bodyOf(entries, setting('enctype')?.toLowerCase(), charset);
  return request.setRequestBody(body).addHeader('Origin', isDowngrade ? 'null' : from.origin.href);
}

function matching($: CheerioAPI, selector: string): Set<unknown> {
  checkSelector('css', selector);
  return new Set($.root().find(selector));
}

function chooseForm(page: Page, { selector, fields = {} }: FormOptions): [Element, Element[]] {
  let forms = [...formsOf(page.$)];
  if (forms.length === 0) throw badForm(page, 'it has none; one that a script builds needs the browser downloader');
  if (selector !== undefined) {
    const selected = matching(page.$, selector);
    forms = forms.filter(([form, controls]) => selected.has(form) || controls.some((control) => selected.has(control)));
    if (forms.length === 0) throw badForm(page, `"${selector}" matches no form, and no control of one`);
  }
  const names = Object.keys(fields);
  const scores = forms.map(
    ([, all]) => names.filter((name) => all.some(({ attribs }) => attribs.name === name)).length,
  );
  const best = scores.reduce((most, score) => Math.max(most, score));
  // The fields may be a password, which must not go to whatever form comes first.
  if (selector === undefined && names.length > 0 && best === 0) {
    throw badForm(page, `none has a field named ${names.join(' or ')}; check the names, or give a selector`);
  }
  return forms[scores.indexOf(best)];
}

function chooseSubmitter(page: Page, controls: Element[], submit: FormOptions['submit']): Element | undefined {
  if (submit === false) return undefined;
  const buttons = controls.filter((control) => isSubmitButton(control) && !isDisabled(control));
  if (submit === undefined) return buttons[0];
  const selected = matching(page.$, submit);
  const button = buttons.find((candidate) => selected.has(candidate));
  if (button) return button;
  throw badForm(page, `the CSS selector "${submit}" matches none of the form's enabled submit buttons`);
}

/** An empty action is the page itself, whatever its `<base>` says. */
function actionOf(page: Page, action = ''): URL {
  const resolver = new LinkResolver(page.getHtml().getBaseUrl(), page.getCharset());
  const url = action.trim() === '' ? page.getRequest().address.href : resolver.resolve(action);
  if (url !== null && parseAddress(url)) return new URL(url);
  throw badForm(page, `its action "${showUrl(action)}" is not an http or https URL`);
}

/** A given field takes the place of the form's first entry of that name, or else goes last. */
function filledIn(entries: Entry[], fields: Readonly<Record<string, FieldValue>>, controls: Element[]): Entry[] {
  for (const [name, given] of Object.entries(fields)) {
    if (given === undefined) throw new UsageError(`form field "${name}" is undefined; give null to leave it out`);
    const values = valuesOf(
      given,
      controls.filter(({ attribs }) => attribs.name === name),
    );
    const at = entries.findIndex((entry) => entry.name === name);
    entries = entries.filter((entry) => entry.name !== name);
    entries.splice(at < 0 ? entries.length : at, 0, ...values.map((value) => ({ name, value })));
  }
  return entries;
}

function valuesOf(given: FieldValue, namesakes: Element[]): string[] {
  const box = namesakes.find((control) => typeOf(control) === 'checkbox');
  if (!box || typeof given !== 'boolean') return [given ?? []].flat().map(String);
  // Many forms pair a checkbox with a hidden field of the same name, which is sent either way.
  return namesakes.flatMap((control) => {
    if (control === box) return given ? checkedValue(box) : [];
    return typeOf(control) === 'hidden' ? (control.attribs.value ?? '') : [];
  });
}
