import { badValue, checkOptionNames } from '../../core/checks.js';

/** Settings for `SiteProcessor`: the flags of `silkline crawl`, in camel case. */
export interface SiteProcessorOptions {
  /** Regular expressions. With any, only the links in which one is found are followed, whatever their pages' marks. */
  follow?: string[];
  /** Regular expressions. A link in which one is found is left out, even if `follow` names it. */
  deny?: string[];
  /** Names of parameters to take off every link. A final `*` stands for any ending. */
  dropParam?: string[];
  /** Follows links as they are written and gives a row for every page, be it noindex or a copy. */
  allPages?: boolean;
  /** A CSS selector, or XPath if it starts with `/`. Only pages on which it matches give rows. */
  where?: string;
  /** A CSS selector, or XPath if it starts with `/`. Each match gives a row, and the fields are read within it. */
  each?: string;
  /** Fields, such as `price=.price`, `link=a@abs:href`, `body=.post@markdown`, `tags[]=a.tag` and `price:number=.price`. */
  css?: string[];
  /** Fields, such as `heading=//h1`. The names take `[]` and `:number` as those of `css` do. */
  xpath?: string[];
  /** Adds `markdown`, which is the main content, and `author`, `published` and `language`. */
  markdown?: boolean;
}

type Kind = [wanted: string, isRight: (value: unknown) => boolean];

const isText = (value: unknown): boolean => typeof value === 'string' && value.trim() !== '';
const TEXT: Kind = ['a string that is not blank', isText];
const LIST: Kind = ['a list of strings that are not blank', (value) => Array.isArray(value) && value.every(isText)];
const SWITCH: Kind = ['true or false', (value) => typeof value === 'boolean'];

const KINDS: Record<keyof SiteProcessorOptions, Kind> = {
  follow: LIST,
  deny: LIST,
  dropParam: LIST,
  allPages: SWITCH,
  where: TEXT,
  each: TEXT,
  css: LIST,
  xpath: LIST,
  markdown: SWITCH,
};

export const OPTION_NAMES = Object.keys(KINDS) as (keyof SiteProcessorOptions)[];

export function checkOptions(options: SiteProcessorOptions): void {
  checkOptionNames('SiteProcessor', options, OPTION_NAMES);
  for (const name of OPTION_NAMES) {
    const [wanted, isRight] = KINDS[name];
    if (options[name] !== undefined && !isRight(options[name])) throw badValue(name, wanted, options[name]);
  }
}
