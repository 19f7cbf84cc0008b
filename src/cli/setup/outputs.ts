import { existsSync, statSync } from 'node:fs';
import type { Pipeline } from '../../core/contracts.js';
import { UsageError } from '../../core/errors.js';
import { JsonArrayPipeline, JsonLinesPipeline } from '../../pipeline/files/json-pipelines.js';
import type { Spider } from '../../spider.js';
import { blaming } from '../../core/checks.js';
import { refuse } from '../flag-checks.js';
import type { CrawlFlags } from '../flags.js';

type Kind = 'sql' | 'redis' | 'sqlite' | 'csv' | 'jsonl' | 'json' | 'folder';

const STDOUT = '/dev/stdout';
/** Text for a database, which names no file even if it ends like one, as in `password=x dbname=shop.db`. */
const CONNECTION_STRING = /:\/\/|\b(?:password|pwd)\s*=|^[^/\\]*:[^/\\]*@/i;
const KINDS: [Kind, RegExp][] = [
  ['sql', /^(?:sqlite:|(?:postgres(?:ql)?|mysql|mariadb):\/\/)/i],
  ['redis', /^rediss?(?:\+\w+)?:\/\//i],
  ['folder', /[/\\]$/],
  ['json', /\.json$/i],
  ['sqlite', /\.(?:db|sqlite3?)$/i],
  ['csv', /\.csv$/i],
  ['jsonl', /\.(?:jsonl|ndjson|jl)$|^\/dev\//i],
];

/** Adds a pipeline for each `-o`, after the file's own. With neither, JSON Lines go to stdout. */
export async function addOutputs(spider: Spider, flags: CrawlFlags): Promise<void> {
  const given = flags.output ?? (spider.getPipelines().length === 0 ? [STDOUT] : []);
  const targets = [...new Set(given.map((target) => (target === '-' ? STDOUT : target)))];
  const kinds = targets.map(kindOf);
  if (!kinds.includes('sql') && !kinds.includes('sqlite')) {
    refuse(flags, ['table', 'key', 'seenTimes', 'trackChanges'], 'needs a database for -o, such as items.db');
  }
  if (!flags.trackChanges) refuse(flags, ['maxGone'], 'needs --track-changes');
  if (!flags.output || !kinds.some((kind) => kind === 'csv' || kind === 'jsonl' || kind === 'json')) {
    refuse(flags, ['replace'], 'needs a .jsonl, .json or .csv file for -o; a database or a folder is updated in place');
  }
  for (const target of targets) spider.addPipeline(await pipelineFor(target, flags));
}

/** The URL of the database that a target names; undefined if it names none. */
export function databaseUrlOf(target: string): string | undefined {
  const kind = knownKindOf(target);
  return kind === 'sql' ? target : kind === 'sqlite' ? `sqlite:${target}` : undefined;
}

function knownKindOf(target: string): Kind | undefined {
  return KINDS.find(
    ([kind, pattern]) =>
      pattern.test(target) && (kind === 'sql' || kind === 'redis' || !CONNECTION_STRING.test(target)),
  )?.[0];
}

function kindOf(target: string): Kind {
  const found = knownKindOf(target);
  if (found) return found;
  if (existsSync(target) && statSync(target).isDirectory()) return 'folder';
  // A connection string may hold a password anywhere after its first word.
  const shown = target.replace(/([:=?@;\s]).*/s, '$1***');
  const wanted = 'a .jsonl, .json, .csv or .db file, a folder/, or a postgres://, mysql:// or redis:// URL';
  throw new UsageError(`-o ${shown}: name ${wanted}`);
}

async function pipelineFor(target: string, flags: CrawlFlags): Promise<Pipeline> {
  const { replace, table = 'items', key, seenTimes, trackChanges, maxGone } = flags;
  const kind = kindOf(target);
  if (kind === 'jsonl') return new JsonLinesPipeline(target, { replace });
  if (kind === 'json') return new JsonArrayPipeline(target, { replace });
  if (kind === 'folder') {
    const { FolderPipeline } = await import('../../pipeline/files/folder-pipelines.js');
    return new FolderPipeline(target);
  }
  if (kind === 'csv') {
    const { CsvPipeline } = await import('../../pipeline/files/csv-pipeline.js');
    return new CsvPipeline(target, { replace });
  }
  if (kind === 'redis') {
    const { RedisPipeline } = await import('../../pipeline/redis-pipeline.js');
    return blaming('-o', () => new RedisPipeline({ url: target }));
  }
  const { SqlPipeline } = await import('../../pipeline/sql/sql-pipeline.js');
  const url = databaseUrlOf(target);
  return blaming('-o', () => new SqlPipeline({ url, table, key, seenTimes, trackChanges, maxGone }));
}
