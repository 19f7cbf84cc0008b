import type { Command } from 'commander';
import type { SiteProcessorOptions } from '../../processor/site/site-processor.js';
import { each } from './values.js';

/** What only `crawl` has. */
export type RowFlags = SiteProcessorOptions;

export function addRowFlags(command: Command): Command {
  return command
    .optionsGroup('Rows and links (each may be repeated):')
    .option('--css <name=selector>', "a field: the first match's text, or with selector@attr its attribute", each)
    .option('--xpath <name=expr>', "a field: the first match's text or value", each)
    .option('--follow <regex>', 'follow only the links and sitemap pages in which the pattern is found', each);
}
