import { isBusy, Sqlite } from './sqlite.js';

/** A lock that dies with its process, on every platform: an exclusive transaction on an empty SQLite file. */
export class FileLock {
  private constructor(private readonly database: Sqlite) {}

  /** Undefined if another holder still has it after `wait` milliseconds. */
  static take(path: string, wait = 0): FileLock | undefined {
    const database = new Sqlite(path, { isPrivate: true, busyTimeout: wait });
    try {
      database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
      return new FileLock(database);
    } catch (error) {
      database.close();
      if (isBusy(error)) return undefined;
      throw error;
    }
  }

  release(): void {
    this.database.close();
  }
}
