import { once } from 'node:events';
import { start } from 'node:repl';
import { inspect } from 'node:util';
import { printable } from '../core/logger.js';
import type { Page } from '../core/page.js';
import { Selectable } from '../selector/selectable.js';
import { compilePick } from '../processor/site/pick.js';
import { count } from './show/numbers.js';
import type { Terminal } from './terminal.js';

const GUIDE = [
  "  css('h1')  css('a@href')  xpath('//h1')   every match, as --css and --xpath read them",
  '  page  html  json  $                       what a processor has: html.links(), json.jsonPath(...)',
  "  await open('URL or file')                 another page; Ctrl-D leaves",
];

/** Lets the user try selectors on a page, until the input ends. */
export async function openRepl(
  first: Page,
  open: (source: string) => Promise<Page>,
  terminal: Terminal,
): Promise<void> {
  let page = first;
  const introduce = (): void =>
    terminal.note(
      `${page.getUrl().get()} (${page.getStatusCode()}, ${count(page.getBytes().length, 'byte')}, ${page.getCharset()})`,
    );
  introduce();
  if (process.stdin.isTTY) terminal.write(GUIDE);
  // In this realm, the user's arrays and regular expressions are the ones that the selectors know.
  const server = start({
    prompt: process.stdin.isTTY ? 'silkline> ' : '',
    useGlobal: true,
    ignoreUndefined: true,
    writer: show,
  });
  const names = {
    page: () => page,
    html: () => page.getHtml(),
    json: () => page.getJson(),
    $: () => page.$,
    css: () => (selector: string) => compilePick('css', selector)(page.getHtml()),
    xpath: () => (expression: string) => compilePick('xpath', expression)(page.getHtml()),
    open: () => async (source: string) => {
      page = await open(source);
      introduce();
    },
  };
  for (const [name, get] of Object.entries(names))
    Object.defineProperty(server.context, name, { get, configurable: true });
  await once(server, 'exit');
}

/** A selection is shown as its results. A selector runs only now, so its mistakes surface here. */
function show(value: unknown): string {
  try {
    if (value instanceof Error) return printable(`${value.name}: ${value.message}`);
    const isCheerio = typeof value === 'object' && value !== null && 'cheerio' in value;
    const plain = value instanceof Selectable ? value.all() : isCheerio ? markupOf(value as Selection) : value;
    return inspect(plain, { depth: 3, maxStringLength: 500 }).split('\n').map(printable).join('\n');
  } catch (error) {
    return show(error);
  }
}

type Selection = ReturnType<Page['$']>;

function markupOf(selection: Selection): string[] {
  return Array.from({ length: selection.length }, (_, index) => selection.eq(index).toString());
}
