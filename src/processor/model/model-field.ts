import type {} from 'reflect-metadata';
import type { Page } from '../../core/page.js';
import { messageOf, SilklineError } from '../../base/errors.js';
import type { Selectable } from '../../selector/selectable.js';
import { type Converter, converterFor } from './converters.js';
import type { FieldDeclaration } from './declarations.js';
import { compileExtraction, type Finder } from './extraction.js';

const LONGEST_QUOTED = 80;

/** The type that the compiler recorded for a field or, where it could not tell, that of the field's initial value. */
function typeOf(blank: object, name: string): unknown {
  const declared: unknown = Reflect.getMetadata('design:type', blank, name);
  if (declared !== undefined && declared !== Object) return declared;
  return (Reflect.get(blank, name) as object | null | undefined)?.constructor;
}

/** One decorated field, compiled. */
export class ModelField {
  readonly #model: string;
  readonly #find: Finder;
  readonly #convert: Converter | undefined;
  readonly #isList: boolean;
  readonly #notNull: boolean;

  /** `blank` is a new instance of the model. */
  constructor(
    blank: object,
    readonly name: string,
    { extraction, format }: FieldDeclaration,
  ) {
    if (!extraction) throw new Error('@Formatter needs @ExtractBy, @ExtractByUrl or @ComboExtract beside it');
    const type = typeOf(blank, name);
    if (extraction.multi && type !== Array && type !== undefined) throw new Error('with multi, it must be an array');
    this.#model = blank.constructor.name;
    this.#find = compileExtraction(extraction);
    this.#isList = type === Array || extraction.multi === true;
    this.#notNull = extraction.notNull ?? false;
    this.#convert = converterFor(format?.subClazz ?? (this.#isList ? String : type), format);
  }

  /** The field's matches, at most one unless it is an array. Undefined if it has none and is `notNull`. */
  find(page: Page, region: Selectable | undefined): string[] | undefined {
    const selections = this.#find(page, region);
    const texts = this.#isList ? selections.flatMap((selection) => selection.all()) : firstOf(selections);
    const isMissing = this.#notNull && texts.every((text) => this.#convert !== undefined && isBlank(text));
    return isMissing ? undefined : texts;
  }

  /** Sets the field. With no value, it keeps its initial one or becomes null. */
  fill(model: Record<string, unknown>, texts: string[]): void {
    const values = this.#convert ? texts.map((text) => this.#valueOf(text)) : texts;
    model[this.name] = this.#isList ? values : (values[0] ?? model[this.name] ?? null);
  }

  #valueOf(text: string): unknown {
    try {
      return isBlank(text) ? null : this.#convert?.(text.trim());
    } catch (cause) {
      const shown = JSON.stringify(text.length > LONGEST_QUOTED ? `${text.slice(0, LONGEST_QUOTED)}...` : text);
      const message = `${this.#model}.${this.name} cannot take ${shown}: ${messageOf(cause)}`;
      throw new SilklineError('BAD_FIELD_VALUE', message, { cause });
    }
  }
}

function isBlank(text: string): boolean {
  return !/\S/.test(text);
}

/** A missing attribute or text is '', so a later selector's result beats a blank one. */
function firstOf(selections: Selectable[]): string[] {
  let blank: string[] = [];
  for (const selection of selections) {
    const text = selection.get();
    if (text === null) continue;
    if (!isBlank(text)) return [text];
    blank = [text];
  }
  return blank;
}
