import { type Command, InvalidArgumentError } from 'commander';
import type { SiteProcessorOptions } from '../../processor/site/options.js';
import { each, nonEmpty } from './values.js';

/** What only `crawl` has. */
export type RowFlags = SiteProcessorOptions;

/** Whether the flags are those of `crawl`, which alone has a list to deny, if an empty one. */
export function hasRowFlags(flags: object): boolean {
  return 'deny' in flags;
}

export function addRowFlags(command: Command): Command {
  return command
    .optionsGroup('Rows:')
    .option('--css <name=selector>', 'a field; also name[]=, name:number=, selector@attr and selector@markdown', each)
    .option('--xpath <name=expr>', "a field: the first match's text or value", each)
    .option('--markdown', 'add the main content as Markdown, with author, published and language')
    .option('--where <selector>', 'only pages on which it matches give rows', once)
    .option('--each <selector>', 'a row for each match, with the fields read within it', once)
    .optionsGroup('Links:')
    .option('--follow <regex>', 'follow only the links and sitemap pages in which a pattern is found', each)
    .option('--deny <regex>', 'leave out the links in which a pattern is found', each)
    .option('--drop-param <name>', 'take this parameter off every link', each)
    .option('--all-pages', 'keep noindex pages and copies, and follow links as they are written');
}

function once(text: string, earlier: string | undefined): string {
  if (earlier === undefined) return nonEmpty(text);
  throw new InvalidArgumentError('It may be given once; join selectors with a comma.');
}
