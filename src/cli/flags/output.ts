import type { Command } from 'commander';
import { columns, each, nonEmpty } from './values.js';

/** Where rows go. */
export interface OutputFlags {
  output?: string[];
  replace?: boolean;
  table?: string;
  key?: string[];
  seenTimes?: boolean;
}

export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option(
      '-o, --output <target>',
      'x.jsonl, x.json, x.csv, x.db, folder/ (a file for each row), or a postgres://, mysql:// or redis:// URL; may be repeated (default: JSON Lines on stdout)',
      each,
    )
    .option('--replace', "overwrite an output file that holds data, or accept a recrawl's rows however few")
    .option('--table <name>', 'the SQL table (default: items)', nonEmpty)
    .option('--key <columns>', "upsert on these columns (default: replace each page's rows)", columns)
    .option('--seen-times', 'record when each SQL row was first and last seen');
}
