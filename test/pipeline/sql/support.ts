import { ChangeLog, type Run, SqlPipeline, type SqlPipelineOptions } from 'silkline';
import { onTestFinished } from 'vitest';
import { stage, taskOf } from '../support.js';

/** Opens a pipeline. `write` flushes pages, given by number, and returns the message for each that was rejected. */
export async function openTable(options: SqlPipelineOptions, run: Partial<Run> = {}, checkpoint?: unknown) {
  const pipeline = new SqlPipeline(options);
  onTestFinished(() => pipeline.close());
  await pipeline.open(taskOf(run), checkpoint);
  const write = async (pages: Record<number, object[]>) => {
    const staged = Object.entries(pages).map(([n, items]) => stage(pipeline, Number(n), ...items));
    const { rejected } = await pipeline.flush(staged);
    return Object.fromEntries([...rejected!].map(([page, error]) => [Number(page.key), (error as Error).message]));
  };
  return { pipeline, write };
}

/** The latest run's changes, as `silkline changes --json` gives them. */
export async function changesIn(url: string, table?: string) {
  const log = new ChangeLog({ url, table });
  const changes = [];
  for await (const { change, key, before, after } of log.read()) changes.push({ change, key, before, after });
  await log.close();
  return changes;
}
