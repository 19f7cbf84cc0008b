import { type Command, InvalidArgumentError } from 'commander';
import { columns, each, nonEmpty } from './values.js';

/** Where rows go. */
export interface OutputFlags {
  output?: string[];
  replace?: boolean;
  table?: string;
  key?: string[];
  seenTimes?: boolean;
  trackChanges?: boolean;
  maxGone?: number;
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
    .option('--seen-times', 'record when each SQL row was first and last seen')
    .option('--track-changes', 'record which SQL rows are new, changed or gone; "silkline changes" shows them')
    .option('--max-gone <share>', 'the most of the rows that one run may mark as gone (default: 50%)', share);
}

function share(text: string): number {
  const [, amount, percent] = /^(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const value = Number(amount) / (percent ? 100 : 1);
  if (value <= 1) return value;
  throw new InvalidArgumentError('It must be a share of the rows, such as 0.8 or 80%.');
}
