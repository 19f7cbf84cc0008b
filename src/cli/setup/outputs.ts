import type { Pipeline } from '../../core/contracts.js';
import { UsageError } from '../../core/errors.js';
import { JsonLinesPipeline } from '../../pipeline/json-lines-pipeline.js';
import type { Spider } from '../../spider.js';
import { blaming } from '../../core/checks.js';
import { refuse } from '../flag-checks.js';
import type { CrawlFlags } from '../flags.js';

type Kind = 'sql' | 'redis' | 'sqlite' | 'csv' | 'jsonl';

const STDOUT = '/dev/stdout';
const KINDS: [Kind, RegExp][] = [
  ['sql', /^(?:sqlite:|(?:postgres(?:ql)?|mysql|mariadb):\/\/)/i],
  ['redis', /^rediss?(?:\+\w+)?:\/\//i],
  ['sqlite', /^(?!.*:\/\/).*\.(?:db|sqlite3?)$/i],
  ['csv', /^(?!.*:\/\/).*\.csv$/i],
  ['jsonl', /^(?!.*:\/\/).*\.(?:jsonl|ndjson|jl)$|^\/dev\//i],
];

/** Adds a pipeline for each `-o`, after the file's own. With neither, JSON Lines go to stdout. */
export async function addOutputs(spider: Spider, flags: CrawlFlags): Promise<void> {
  const given = flags.output ?? (spider.getPipelines().length === 0 ? [STDOUT] : []);
  const targets = [...new Set(given.map((target) => (target === '-' ? STDOUT : target)))];
  const kinds = targets.map(kindOf);
  if (!kinds.includes('sql') && !kinds.includes('sqlite')) {
    refuse(flags, ['table', 'key', 'seenTimes'], 'needs a database for -o, such as items.db');
  }
  if (!flags.output || (!kinds.includes('csv') && !kinds.includes('jsonl'))) {
    refuse(flags, ['replace'], "needs a .jsonl or .csv file for -o; a database's rows are updated in place");
  }
  for (const target of targets) spider.addPipeline(await pipelineFor(target, flags));
}

function kindOf(target: string): Kind {
  const found = KINDS.find(([, pattern]) => pattern.test(target));
  if (found) return found[0];
  const shown = target.replace(/:.*@/s, ':***@');
  throw new UsageError(`-o ${shown}: name a .jsonl, .csv or .db file, or a postgres://, mysql:// or redis:// URL`);
}

async function pipelineFor(target: string, flags: CrawlFlags): Promise<Pipeline> {
  const { replace, table = 'items', key, seenTimes } = flags;
  const kind = kindOf(target);
  if (kind === 'jsonl') return new JsonLinesPipeline(target, { replace });
  if (kind === 'csv') {
    const { CsvPipeline } = await import('../../pipeline/csv-pipeline.js');
    return new CsvPipeline(target, { replace });
  }
  if (kind === 'redis') {
    const { RedisPipeline } = await import('../../pipeline/redis-pipeline.js');
    return blaming('-o', () => new RedisPipeline({ url: target }));
  }
  const { SqlPipeline } = await import('../../pipeline/sql/sql-pipeline.js');
  const url = kind === 'sqlite' ? `sqlite:${target}` : target;
  return blaming('-o', () => new SqlPipeline({ url, table, key, seenTimes }));
}
