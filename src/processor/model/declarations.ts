import type { ObjectFormatter } from './contracts.js';

export type SelectorType = 'xpath' | 'css' | 'regex' | 'jsonPath';
export type SelectorSource = 'selectedHtml' | 'rawHtml' | 'rawText';

/** How many values an extraction gives, and whether it may give none. */
export interface ExtractOptions {
  /** With no match, the model is not made. Default: false. */
  notNull?: boolean;
  /** Every match: an array in a field, and one model a match on a class. An array field needs no `multi`. */
  multi?: boolean;
}

/** Settings for `@ExtractBy`. */
export interface ExtractByOptions extends ExtractOptions {
  /** One of `ExtractBy.Type`. Default: XPath. */
  type?: SelectorType;
  /** With CSS, what to read of each element, as in `Selectable.css`: `allText`, `href`... Default: its markup. */
  attribute?: string;
  /** One of `ExtractBy.Source`. Default: the class's match if it has an `@ExtractBy`, or else the page. */
  source?: SelectorSource;
}

/** Settings for `@ComboExtract`. */
export interface ComboExtractOptions extends ExtractOptions, Pick<ExtractByOptions, 'source'> {
  /** `And` runs each selector on the results of the one before; `Or` runs all on the source. Default: `And`. */
  op?: 'and' | 'or';
}

/** Settings for `@Formatter`. */
export interface FormatterOptions {
  /** The type of the field's value, or of each element of an array, where the field's own type does not tell. */
  subClazz?: StringConstructor | NumberConstructor | BooleanConstructor | BigIntConstructor | DateConstructor;
  /** Converts the text in place of the built-in rules. */
  formatter?: new () => ObjectFormatter;
  /** The IANA zone of dates that name none. Default: UTC. */
  timeZone?: string;
}

/** Settings for `@TargetUrl` and `@HelpUrl`. */
export interface UrlOptions {
  /** An XPath: only links within its matches are followed. */
  sourceRegion?: string;
}

export interface SelectorStep extends Pick<ExtractByOptions, 'attribute'> {
  type: SelectorType;
  expression: string;
}

export interface Extraction extends ExtractOptions {
  steps: SelectorStep[];
  op?: ComboExtractOptions['op'];
  source?: SelectorSource | 'url';
}

export interface Format extends FormatterOptions {
  patterns: string[];
}

export interface UrlRule extends UrlOptions {
  patterns: string[];
}

export interface FieldDeclaration {
  extraction?: Extraction;
  format?: Format;
}

/** What the decorators have said of a class. */
export interface Declaration {
  target?: UrlRule;
  help?: UrlRule;
  extraction?: Extraction;
  fields: Map<string, FieldDeclaration>;
}

const declarations = new WeakMap<object, Declaration>();

/** What is declared on this very class, for a decorator to add to. */
export function ownDeclaration(model: object): Declaration {
  const declaration = declarations.get(model) ?? { fields: new Map() };
  declarations.set(model, declaration);
  return declaration;
}

/** A class's declarations over those of the classes that it extends. */
export function declarationOf(model: object | null): Declaration {
  if (model === null) return { fields: new Map() };
  const inherited = declarationOf(Object.getPrototypeOf(model) as object | null);
  const own = declarations.get(model);
  return { ...inherited, ...own, fields: new Map([...inherited.fields, ...(own?.fields ?? [])]) };
}
