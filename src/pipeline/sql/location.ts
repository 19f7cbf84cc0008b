import { badValue } from '../../core/checks.js';
import { UsageError } from '../../core/errors.js';
import { Database } from '../../storage/database.js';

/** Says where a table is. */
export interface TableLocation {
  /** `sqlite:<file>`, `postgres://...` or `mysql://...`. Give this or `database`. */
  url?: string;
  /** A database that is shared with others, and so is left open. */
  database?: Database;
  /** On a server it may be `schema.table`. Default: `items`. */
  table?: string;
}

/** Checks a location that was given to the class `owner`, and returns its database. */
export function databaseOf(owner: string, location: TableLocation): Database {
  // The argument is not shown, since it may be a URL with a password.
  if (typeof location !== 'object' || location === null) throw new UsageError(`${owner} takes { url, table }`);
  const { url, database, table = 'items' } = location;
  if (database !== undefined && (url !== undefined || !(database instanceof Database)))
    throw new UsageError(`${owner} takes either url, a string, or database, a Database`);
  if (typeof table !== 'string' || !/^[^\0]+$/.test(table)) throw badValue('table', 'a name', table);
  return database ?? new Database(url as string);
}
