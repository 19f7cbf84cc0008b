import { badValue, checkOptionNames } from '../../core/checks.js';
import { UsageError } from '../../core/errors.js';
import { onFirstUse } from '../../base/on-first-use.js';
import {
  type ComboExtractOptions,
  type ExtractByOptions,
  type Extraction,
  type ExtractOptions,
  type FieldDeclaration,
  type FormatterOptions,
  ownDeclaration,
  type UrlOptions,
} from './declarations.js';

type OnClass = (model: object) => void;
type OnField = (prototype: object, field: string) => void;
type OnClassOrField = (target: object, field?: string) => void;

const loadReflectMetadata = onFirstUse('reflect-metadata');
/** What each `ExtractBy(...)` stands for, so that `ComboExtract` can take it as an argument. */
const extractions = new WeakMap<OnClassOrField, Extraction>();

function checkChoice(name: string, value: string | undefined, choices: Readonly<Record<string, string>>): void {
  const known = Object.values(choices);
  if (value !== undefined && !known.includes(value)) throw badValue(name, `one of ${known.join(', ')}`, value);
}

function listOf(name: string, texts: string | readonly string[]): string[] {
  const list = [texts].flat();
  if (list.every((text) => typeof text === 'string')) return list;
  throw badValue(`the first argument of @${name}(...)`, 'a string or an array of strings', texts);
}

/** Standard decorators are passed a context object where legacy ones get the field's name, or nothing. */
function checkLegacy(name: string, field: unknown): void {
  if (typeof field !== 'object') return;
  throw new UsageError(`@${name} needs "experimentalDecorators" and "emitDecoratorMetadata" in tsconfig.json`);
}

function onField(name: string, declared: FieldDeclaration): OnField {
  // Compiled code calls the factories of a field's decorators first, and only then looks for Reflect.metadata.
  loadReflectMetadata();
  return (prototype, field) => {
    checkLegacy(name, field);
    if (typeof prototype === 'function' || typeof field !== 'string') {
      throw new UsageError(`@${name} belongs on a named field that is not static`);
    }
    const { fields } = ownDeclaration(prototype.constructor);
    const earlier = fields.get(field);
    if (earlier?.extraction && declared.extraction) {
      const where = `${prototype.constructor.name}.${field}`;
      throw new UsageError(`${where} may have only one of @ExtractBy, @ExtractByUrl and @ComboExtract`);
    }
    fields.set(field, { ...earlier, ...declared });
  };
}

function urlRule(
  name: string,
  kind: 'target' | 'help',
  value: string | readonly string[],
  options: UrlOptions,
): OnClass {
  const patterns = listOf(name, value);
  checkOptionNames(`@${name}`, options, ['sourceRegion']);
  return (model, context?: unknown) => {
    checkLegacy(name, context);
    if (typeof model !== 'function' || ownDeclaration(model)[kind]) {
      throw new UsageError(`@${name} belongs on a class, once; give it an array for several patterns`);
    }
    ownDeclaration(model)[kind] = { ...options, patterns };
  };
}

/**
 * The pages to follow links to and to make this model from. A pattern is a regular expression in which `.` is
 * literal, and `*` is any run without quotes or `#`. A model without it takes every page and every link.
 */
export function TargetUrl(patterns: string | readonly string[], options: UrlOptions = {}): OnClass {
  return urlRule('TargetUrl', 'target', patterns, options);
}

/** Pages to follow links to, such as lists, that make no model. Patterns are those of `@TargetUrl`. */
export function HelpUrl(patterns: string | readonly string[], options: UrlOptions = {}): OnClass {
  return urlRule('HelpUrl', 'help', patterns, options);
}

/** On a field, where its value is. On a class, the part of the page that its fields are looked for in. */
export function ExtractBy(expression: string, options: ExtractByOptions = {}): OnClassOrField {
  if (typeof expression !== 'string') throw badValue('the first argument of @ExtractBy(...)', 'a selector', expression);
  checkOptionNames('@ExtractBy', options, ['type', 'attribute', 'notNull', 'multi', 'source']);
  const { type = 'xpath', attribute, ...rest } = options;
  checkChoice('the type of @ExtractBy', type, ExtractBy.Type);
  checkChoice('the source of @ExtractBy', rest.source, ExtractBy.Source);
  if (attribute !== undefined && type !== 'css')
    throw badValue('the type of @ExtractBy with an attribute', 'css', type);
  const extraction = { ...rest, steps: [{ type, expression, attribute }] };
  const decorateField = onField('ExtractBy', { extraction });
  const decorate: OnClassOrField = (target, field) => {
    if (field === undefined) ownDeclaration(target).extraction = extraction;
    else decorateField(target, field);
  };
  extractions.set(decorate, extraction);
  return decorate;
}

export namespace ExtractBy {
  /** The language of an expression. Default: XPath. */
  export const Type = { XPath: 'xpath', Css: 'css', Regex: 'regex', JsonPath: 'jsonPath' } as const;
  /** What an expression reads: the class's match (the default), the whole page, or its text as it was sent. */
  export const Source = { SelectedHtml: 'selectedHtml', RawHtml: 'rawHtml', RawText: 'rawText' } as const;
}

/** Takes a field from the page's final URL: a regular expression's first group, or by default the whole URL. */
export function ExtractByUrl(pattern = '.+', options: ExtractOptions = {}): OnField {
  if (typeof pattern !== 'string')
    throw new UsageError('write @ExtractByUrl() with parentheses, around a string if any');
  checkOptionNames('@ExtractByUrl', options, ['notNull', 'multi']);
  const steps = [{ type: ExtractBy.Type.Regex, expression: pattern || '.+' }];
  return onField('ExtractByUrl', { extraction: { ...options, steps, source: 'url' } });
}

/** Fills a field from several selectors, each written as `ExtractBy(...)`. */
export function ComboExtract(selectors: readonly OnClassOrField[], options: ComboExtractOptions = {}): OnField {
  checkOptionNames('@ComboExtract', options, ['op', 'notNull', 'multi', 'source']);
  checkChoice('the op of @ComboExtract', options.op, ComboExtract.Op);
  checkChoice('the source of @ComboExtract', options.source, ExtractBy.Source);
  const steps = [selectors].flat().flatMap((selector) => extractions.get(selector)?.steps ?? []);
  if (steps.length === 0 || steps.length !== selectors.length) {
    throw badValue('the first argument of @ComboExtract(...)', 'an array of ExtractBy(...) calls', selectors);
  }
  return onField('ComboExtract', { extraction: { ...options, steps } });
}

export namespace ComboExtract {
  /** `And` runs each selector on the results of the one before. `Or` takes the first result that is not blank. */
  export const Op = { And: 'and', Or: 'or' } as const;
}

/** How a field's text becomes its value. `patterns` are date patterns, or go to the formatter's `initParam`. */
export function Formatter(options: FormatterOptions): OnField;
export function Formatter(patterns: string | readonly string[], options?: FormatterOptions): OnField;
export function Formatter(
  first: string | readonly string[] | FormatterOptions,
  second: FormatterOptions = {},
): OnField {
  const hasPatterns = typeof first !== 'object' || Array.isArray(first);
  const patterns = hasPatterns ? listOf('Formatter', first as string[]).filter(Boolean) : [];
  const options = hasPatterns ? second : (first as FormatterOptions);
  checkOptionNames('@Formatter', options, ['subClazz', 'formatter', 'timeZone']);
  return onField('Formatter', { format: { ...options, patterns } });
}
