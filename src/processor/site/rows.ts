import { blaming } from '../../core/checks.js';
import { UsageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Fields } from '../../core/result-items.js';
import { Html } from '../../selector/html.js';
import type { Selectable } from '../../selector/selectable.js';
import type { SiteProcessorOptions } from './options.js';
import { compileMatch, compilePick, type Pick } from './pick.js';
import { readNumber } from './read-number.js';

const ARTICLE_FIELDS = ['markdown', 'author', 'published', 'language'];
/** A bracket before the first "=", other than a list's, shows that the name was left out, as in a[rel=next]. */
const FIELD = /^\s*([^=[(/]*?[^=[(/\s])(\[\]|:number|\[\]:number|:number\[\]|)\s*=(.*\S.*)$/s;

interface Field {
  name: string;
  pick: Pick;
  isList: boolean;
  isNumber: boolean;
}

/** Reads the rows that the options ask for from a page. */
export class RowReader {
  /** Whether `where` or `each` chooses the pages. */
  readonly choosesPages: boolean;
  /** The fields that were asked for, beyond those that every row has. */
  readonly fieldNames: string[];
  readonly #fields: Field[];
  readonly #where: Pick | undefined;
  readonly #each: Pick | undefined;
  readonly #markdown: boolean;

  constructor({ where, each, css = [], xpath = [], markdown = false }: SiteProcessorOptions) {
    this.choosesPages = (where ?? each) !== undefined;
    this.#where = where === undefined ? undefined : blaming('--where', () => compileMatch(where));
    this.#each = each === undefined ? undefined : blaming('--each', () => compileMatch(each));
    this.#markdown = markdown;
    this.#fields = [...css.map((field) => fieldOf('css', field)), ...xpath.map((field) => fieldOf('xpath', field))];
    if (each && !markdown && this.#fields.length === 0) this.#fields.push(fieldOf('css', 'text=:scope'));
    const names = this.#fields.map(({ name }) => name);
    const twice = names.find((name, index) => names.indexOf(name) !== index);
    if (twice) throw new UsageError(`--css and --xpath: there are two fields named "${twice}"`);
    this.fieldNames = [...new Set([...(markdown ? ARTICLE_FIELDS : []), ...names])];
  }

  /** The title and the fields of each row. `onAmbiguous` hears of each number that was left null. */
  read(page: Page, onAmbiguous: () => void): Fields[] {
    const isMarkup = page.isHtml() || page.getHeader('content-type')?.includes('xml');
    if (!isMarkup && this.choosesPages) return [];
    const html = isMarkup ? page.getHtml() : undefined;
    if (html && this.#where && !this.#where(html).match()) return [];
    const title = page.isHtml() ? html!.css('title:not(svg title)', 'allText').get() : null;
    const scopes = html && this.#each ? this.#each(html).nodes() : [html];
    const metadata = this.#markdown && page.isHtml() && scopes.length > 0 ? html!.metadata() : undefined;
    const { author = null, published = null, language = null } = metadata ?? {};
    return scopes.map((scope) => ({
      title,
      ...(this.#markdown && { markdown: markdownOf(page, scope), author, published, language }),
      ...Object.fromEntries(this.#fields.map((field) => [field.name, valueOf(field, scope, onAmbiguous)])),
    }));
  }
}

function fieldOf(kind: 'css' | 'xpath', field: string): Field {
  const [, name, type, expression] = FIELD.exec(field) ?? [];
  if (!name) {
    const example = kind === 'css' ? 'price=.price' : 'heading=//h1';
    throw new UsageError(`--${kind} "${field}" must be a name and a selector, as in ${example}`);
  }
  const pick = blaming(`--${kind} ${name}`, () => compilePick(kind, expression.trim()));
  return { name, pick, isList: type.includes('[]'), isNumber: type.includes(':number') };
}

function valueOf({ pick, isList, isNumber }: Field, scope: Selectable | undefined, onAmbiguous: () => void): unknown {
  const convert = (text: string | null): unknown => {
    if (!isNumber || text === null) return text;
    const number = readNumber(text);
    if (!Number.isNaN(number)) return number ?? null;
    onAmbiguous();
    return null;
  };
  const matches = scope && pick(scope);
  return isList ? (matches?.all() ?? []).map(convert) : convert(matches?.get() ?? null);
}

function markdownOf(page: Page, scope: Selectable | undefined): string | null {
  if (/^\s*text\/(?:x-)?markdown/i.test(page.getHeader('content-type') ?? '')) return page.getRawText();
  if (scope instanceof Html) return page.isHtml() ? scope.mainContent().markdown().get() : null;
  return scope?.markdown().get() ?? null;
}
