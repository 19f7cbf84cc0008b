import { type RequestData, restarted } from '../../core/request-data.js';
import { Request } from '../../core/request.js';
import type { Failure } from '../../core/scheduling.js';
import type { SqliteValue } from '../../storage/sqlite.js';
import { type Entry, newEntry, type Rank } from '../frontier/entry.js';
import { depthIn, flagsIn, type FrontierStore, markOf } from '../frontier/store.js';
import { RedirectList, type RedirectRecord } from '../frontier/redirect-list.js';
import { SeenTable } from '../frontier/seen-table.js';
import type { StateFile } from './state-file.js';

/** Marks kept in memory, at up to 30 bytes each. */
const MAX_CACHED_MARKS = 1_000_000;

const ENDED_COLUMNS = ['request', 'revisit', 'cut', 'failure'];
const QUEUE_COLUMNS = ['host', 'tier', 'score', 'sequence', 'due'];
const SELECT_ENTRY = 'SELECT key, request, revisit, depth, tier, score, sequence, due FROM requests';
type EntryRow = [key: string, request: string, ...numbers: number[]];

/** What has happened to a key since the last write. With neither `pending` nor `ended`, only its mark has changed. */
interface Change {
  url: string;
  pending?: Entry;
  /** The values of `ENDED_COLUMNS`. */
  ended?: SqliteValue[];
}

/** A store in a file cache. Changes gather in memory, so that a page costs one row a commit however often it changes. */
export class FileStore implements FrontierStore {
  readonly counters: Map<string, number>;
  readonly redirects: RedirectList;
  readonly #changedRedirects = new Set<string>();
  readonly #writtenCounters: Map<string, number>;
  readonly #changes = new Map<string, Change>();
  #marks = new SeenTable();
  /** Whether `#marks` has every key, so that a miss needs no query. */
  #hasAllMarks: boolean;
  #lastMiss = '';

  constructor(private readonly file: StateFile) {
    this.counters = file.readTable('counters');
    this.#writtenCounters = new Map(this.counters);
    const rows = [...file.readTable<string>('redirects')];
    const records = file.use(() => rows.map(([key, json]): [string, RedirectRecord] => [key, JSON.parse(json)]));
    this.redirects = new RedirectList(records, this.#changedRedirects);
    this.#hasAllMarks = !file.use((database) => database.get('SELECT 1 FROM requests LIMIT 1'));
  }

  getMark(key: string): number {
    const cached = this.#marks.get(key);
    if (cached !== 0 || this.#hasAllMarks || key === this.#lastMiss) return cached;
    const row = this.file.use((database) =>
      database.get<[number, number]>('SELECT depth, flags FROM requests WHERE key = ?', [key]),
    );
    if (row) this.#marks.set(key, markOf(...row));
    else this.#lastMiss = key;
    return row ? markOf(...row) : 0;
  }

  setMark(key: string, mark: number, url: string): void {
    this.#marks.set(key, mark);
    if (!this.#changes.has(key)) this.#changes.set(key, { url });
  }

  queued(entry: Entry): void {
    this.#changes.set(entry.key, { url: firstUrlOf(entry), pending: entry });
  }

  /** The request itself is kept only if it may be queued again: after a failure, or when the limit is raised. */
  ended(entry: Entry, failure: Failure | undefined, isCut: boolean): void {
    const request = failure || isCut ? JSON.stringify(restarted(entry.request.data)) : null;
    const ended = [request, Number(entry.revisit), Number(isCut), failure ? JSON.stringify(failure) : null];
    this.#changes.set(entry.key, { url: firstUrlOf(entry), ended });
  }

  failureOf(key: string): Failure | undefined {
    const changed = this.#changes.get(key)?.ended?.[3];
    return this.file.use((database) => {
      const json = changed ?? database.get<[string | null]>('SELECT failure FROM requests WHERE key = ?', [key])?.[0];
      return json ? (JSON.parse(json as string) as Failure) : undefined;
    });
  }

  failures(most: number): Failure[] {
    if (most === 0) return [];
    const sql = 'SELECT failure FROM requests WHERE failure IS NOT NULL ORDER BY depth LIMIT CAST(? AS INTEGER)';
    return this.file.use((database) =>
      database.all<[string]>(sql, [most]).map(([json]) => JSON.parse(json) as Failure),
    );
  }

  loadEntry(key: string): Entry | undefined {
    return this.#loadEntries(`${SELECT_ENTRY} WHERE key = ? AND host IS NOT NULL`, [key])[0];
  }

  loadEntries(host: string, { tier, score, sequence }: Rank, most: number): Entry[] {
    const sql = `${SELECT_ENTRY} WHERE host = ? AND (tier, score, sequence) >= (?, ?, ?)
      ORDER BY tier, score, sequence LIMIT CAST(? AS INTEGER)`;
    return this.#loadEntries(sql, [host, tier, score, sequence, most]);
  }

  /** Each host that has stored requests, with the rank of its first. One index lookup a host, however long its queue. */
  *queueHeads(): Generator<[string, Rank]> {
    const sql =
      'SELECT host, tier, score, sequence FROM requests WHERE host > ? ORDER BY host, tier, score, sequence LIMIT 1';
    for (
      let host = '', row;
      (row = this.file.use((database) => database.get<[string, number, number, number]>(sql, [host])));
    ) {
      host = row[0];
      yield [host, { tier: row[1], score: row[2], sequence: row[3] }];
    }
  }

  /** Ended requests that had a link beyond the limit, or that failed, in batches. */
  *kept(kind: 'cut' | 'failed'): Generator<Request[]> {
    const sql = `SELECT rowid, key, request, revisit FROM requests
      WHERE rowid > ? AND ${kind === 'cut' ? 'cut = 1' : 'failure IS NOT NULL'} ORDER BY rowid LIMIT 5000`;
    for (let after = 0; ;) {
      this.write();
      const rows = this.file.use((database) => database.all<[number, string, string, number]>(sql, [after]));
      if (rows.length === 0) return;
      after = rows[rows.length - 1][0];
      yield this.file.use(() => rows.map(([, key, json, revisit]) => requestOf(key, json, revisit)));
    }
  }

  forget(): void {
    this.write();
    this.file.use((database) => database.exec('DELETE FROM requests WHERE host IS NULL'));
    this.#dropMarks();
  }

  /** Moves the gathered changes into the open transaction. */
  write(): void {
    this.file.use((database) => {
      const whole: SqliteValue[][] = [];
      const marked: SqliteValue[][] = [];
      for (const [key, { url, pending, ended }] of this.#changes) {
        const mark = this.getMark(key);
        const row: SqliteValue[] = [key, url, depthIn(mark) as number, flagsIn(mark)];
        if (pending) row.push(...pendingColumns(pending));
        else if (ended) row.push(...ended, null, null, null, null, null);
        (pending || ended ? whole : marked).push(row);
      }
      const upsert = (rows: SqliteValue[][], columns: string[]): void => {
        const updates = columns.map((column) => `${column} = excluded.${column}`).join();
        database.insert(
          `INSERT INTO requests (key, url, ${columns.join()})`,
          rows,
          `ON CONFLICT (key) DO UPDATE SET ${updates}`,
        );
      };
      upsert(whole, ['depth', 'flags', ...ENDED_COLUMNS, ...QUEUE_COLUMNS]);
      upsert(marked, ['depth', 'flags']);
    });
    this.#changes.clear();
    const redirects = [...this.#changedRedirects].map((key) => {
      // A request that is still out is fetched again after a crash, and is noted again if need be.
      const record = this.redirects.get(key);
      return [key, record?.counted === undefined ? null : JSON.stringify(record)] as const;
    });
    this.file.writeTable('redirects', redirects);
    this.#changedRedirects.clear();
    const counters = [...this.counters].filter(([name, value]) => this.#writtenCounters.get(name) !== value);
    this.file.writeTable('counters', counters);
    for (const [name, value] of counters) this.#writtenCounters.set(name, value);
    if (this.#marks.size > MAX_CACHED_MARKS) this.#dropMarks();
  }

  /** A request that is out stays queued in the file, so a crash needs no repair: it comes back at its least depth. */
  #loadEntries(sql: string, values: SqliteValue[]): Entry[] {
    return this.file.use((database) =>
      database.all<EntryRow>(sql, values).map(([key, json, revisit, depth, tier, score, sequence, due]) => {
        const request = requestOf(key, json, revisit);
        request.data.extras.depth = depth;
        return newEntry(request, { tier, score, sequence }, due);
      }),
    );
  }

  #dropMarks(): void {
    this.#marks = new SeenTable();
    this.#hasAllMarks = false;
    this.#lastMiss = '';
  }
}

function pendingColumns({ request, revisit, host, tier, score, sequence, due }: Entry): SqliteValue[] {
  return [JSON.stringify(request.data), Number(revisit), 0, null, host, tier, score, sequence, due];
}

function firstUrlOf({ request: { data } }: Entry): string {
  return (data.first ?? data).url;
}

function requestOf(key: string, json: string, revisit: number): Request {
  const request = new Request(JSON.parse(json) as RequestData);
  request.key = key;
  request.revisit = revisit === 1;
  return request;
}
