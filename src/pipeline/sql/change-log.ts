import { SilklineError } from '../../base/errors.js';
import { badValue, checkOptionNames } from '../../core/checks.js';
import { type Change, readChanges } from './changes/changes-table.js';
import type { ChangeLine } from './changes/describe.js';
import { databaseOf, type TableLocation } from './location.js';
import { Place } from './place.js';
import { latestTrackedRun } from './run-mark.js';

/** Reads the changes that `SqlPipeline({ trackChanges: true })` has recorded for a table. It writes nothing. */
export class ChangeLog {
  readonly #place: Place;
  readonly #ownsDatabase: boolean;

  constructor(options: TableLocation) {
    this.#place = new Place(databaseOf('ChangeLog', options), options.table ?? 'items');
    checkOptionNames('ChangeLog', options, ['url', 'database', 'table']);
    this.#ownsDatabase = !options.database;
  }

  /** When the latest run that tracked the table began. Throws `NOT_TRACKED` if none has. */
  async latestRun(): Promise<Date> {
    const place = this.#place;
    const startedAt = await latestTrackedRun(place);
    if (startedAt) return startedAt;
    const advice = 'crawl into it with --track-changes, or trackChanges: true';
    throw new SilklineError(
      'NOT_TRACKED',
      `no changes are recorded for ${place.toString()}; check the name, or ${advice}`,
    );
  }

  /** The latest run's changes or, with `since`, those of every run that began then or later. They come in the order recorded. */
  async *read(options: { since?: Date } = {}): AsyncGenerator<Change> {
    checkOptionNames('read', options, ['since']);
    const { since } = options;
    if (
      since !== undefined &&
      !(since instanceof Date && since.getUTCFullYear() >= 1000 && since.getUTCFullYear() <= 9999)
    )
      throw badValue('since', 'a Date', since);
    const [latest, place] = [await this.latestRun(), this.#place];
    const inRuns = since ? `>= ${place.dialect.time(since)}` : `= ${place.dialect.time(latest)}`;
    yield* readChanges(place, `changed_at ${inRuns}`);
  }

  /** A change as lines for a person: each field's values, and for a text of several lines only those that differ. */
  async describe(change: Change): Promise<ChangeLine[]> {
    return (await import('./changes/describe.js')).describe(change);
  }

  /** Closes the connections, unless the database was given. */
  async close(): Promise<void> {
    if (this.#ownsDatabase) await this.#place.database.close();
  }
}
