import type { Checkpoint } from '../core/contracts.js';
import type { AcknowledgingScheduler, OpenedCrawl } from '../core/scheduling.js';
import { familyOf } from '../core/stats.js';
import type { Supervisor } from '../core/supervisor.js';
import type { Task } from '../core/task.js';
import type { CounterBuffer } from './counters.js';

/** The name of the supervisor's checkpoint, and of its family of counters. */
const NAME = 'supervisor';

interface SupervisionParts {
  task: Task;
  scheduler: AcknowledgingScheduler;
  counters: CounterBuffer;
}

/**
 * Opens a supervisor on the crawl's state, and resolves to the checkpoint to store before the first fetch. `hasOrigins`
 * says that the start URLs' origins are stored: a worker may join a crawl before the first has stored anything.
 */
export async function openSupervisor(
  supervisor: Supervisor,
  { run, checkpoints }: OpenedCrawl,
  hasOrigins: boolean,
  { task, scheduler, counters }: SupervisionParts,
): Promise<Record<string, Checkpoint>> {
  const goesOn = run.resumed || (run.startsOver && run.recrawl);
  const hasBegun = goesOn && (hasOrigins || NAME in checkpoints);
  const checkpoint = await supervisor.open(task, {
    checkpoint: hasBegun ? (checkpoints[NAME] ?? null) : undefined,
    count: (name) => counters.count(`${NAME}:${name}`),
    read: async () => new Map(familyOf((await scheduler.inspect(0)).counters, NAME)),
  });
  return { [NAME]: checkpoint ?? null };
}
