import type { Database } from '../../../storage/database.js';
import type { Transaction } from '../../../storage/session.js';

/** The columns that the pipeline makes. An `empty` one has had only nulls, and takes the kind of its first value. */
export type OwnKind = 'empty' | 'text' | 'number' | 'integer' | 'boolean' | 'time' | 'json' | 'bytes';

/** `other` is any type that is left to the database to convert to. */
export type Kind = OwnKind | 'array' | 'other';

export interface Column {
  name: string;
  kind: Kind;
  /** Made by the pipeline, which may therefore change its type. */
  isOwn: boolean;
  /** For a column in an index: how many columns share that index. */
  keyParts?: number;
  /** Its change to text was begun, and must be finished before it is written to. `kind` is still the old one. */
  isWidening?: boolean;
  /** The database fills it in for a row that has no value for it. */
  hasDefault?: boolean;
  /** It is JSON that holds an integer past 64 bits as a double. */
  roundsIntegers?: boolean;
}

export interface Layout {
  columns: Column[];
  /** The columns of each unique index that covers whole values in every row. */
  uniques: string[][];
}

/** Some rows of a table: those whose `columns` hold one of the `tuples`. */
export interface Selection {
  table: string;
  columns: readonly Column[];
  tuples: readonly unknown[][];
}

/** A column to add, or with `from`, one whose type is to change. */
export interface Change {
  column: Column;
  from?: Kind;
}

/** What an upsert does on meeting a row with its key. Names are quoted. */
export interface Upsert {
  table: string;
  key: string[];
  /** Columns that take the new value. */
  overwrite: string[];
  /** Columns that take it only if they are null. */
  fill: string[];
}

/** Adds a value to a statement, and returns its marker. */
export type Bind = (value: unknown) => string;

/** The SQL that differs between databases. Each `table` is quoted already. */
export interface Dialect {
  hasNaN: boolean;
  /** Whether a dot in a table's name follows a schema. */
  hasSchemas: boolean;
  /** Whether the driver prepares a statement once, and keeps it. */
  keepsStatements: boolean;
  quote(name: string): string;
  /** Whether the database keeps this name for a column just as it is. */
  takesName(name: string): boolean;
  /** The markers for `count` values, of which `before` precede them in the statement. */
  markers(count: number, before: number): string;
  /** The test that a row is selected. */
  isSelected(selection: Selection, bind: Bind): string;
  /** Rows as a table to select from, bound as one array for each of the quoted columns, which must hold scalars. */
  asArrays?(table: string, names: readonly string[], rows: readonly unknown[][], bind: Bind): string;
  /** The expression that reads a column so that its driver rounds nothing. JSON and arrays come as JSON text. */
  read(column: Column): string;
  /** Restores a value that `read` had to disguise. */
  restore?(value: unknown): unknown;
  /** A time as a literal. */
  time(date: Date): string;
  /** Text, and JSON text, as the database can store it. */
  text(text: string): string;
  json(json: string): string;
  /** Runs `work` while no other process may change the table's layout. */
  exclusively<T>(transaction: Transaction, table: string, work: () => Promise<T>): Promise<T>;
  /** Has no columns if there is no such table. */
  describe(transaction: Transaction, table: string): Promise<Layout>;
  /** For a driver that sends values with their types: whether one of these columns has become text since it was described. */
  hasWidened?(transaction: Transaction, table: string, columns: Column[]): Promise<boolean>;
  create(transaction: Transaction, table: string, key: Column[], others: Column[]): Promise<string[]>;
  alter(transaction: Transaction, table: string, changes: Change[]): Promise<string[]>;
  /** Whether the driver's error says that a view, an index or a constraint keeps a column from changing its type. */
  blocksWidening(error: unknown): boolean;
  /** Whether the driver's error says that the user lacks a privilege. */
  isDenied(error: unknown): boolean;
  onConflict(upsert: Upsert): string;
  /** Resolves once a crash of the server can take back nothing that is committed. */
  sync?(database: Database): Promise<void>;
}

const MARK = 'silkline:';
const WIDENING = ' to text';

/** The comment by which the pipeline knows a column as its own. */
export function markOf({ kind, isWidening }: Column): string {
  return `'${MARK}${kind}${isWidening ? WIDENING : ''}'`;
}

/** A column is the pipeline's own while it has the mark and the type that it was given. */
export function columnOf(
  name: string,
  kind: Kind,
  comment: string | null,
  kindOfOwn: (kind: OwnKind) => Kind | undefined,
): Column {
  const marked = comment?.startsWith(MARK) ? (comment.slice(MARK.length) as OwnKind) : undefined;
  if (marked?.endsWith(WIDENING) && kind === 'text')
    return { name, kind: marked.slice(0, -WIDENING.length) as OwnKind, isOwn: true, isWidening: true };
  return marked && kindOfOwn(marked) === kind ? { name, kind: marked, isOwn: true } : { name, kind, isOwn: false };
}

/** The kind of the first pattern that a type's name matches. */
export function kindOfType(type: string, patterns: readonly [RegExp, Kind][]): Kind {
  return patterns.find(([pattern]) => pattern.test(type))?.[1] ?? 'other';
}

/** Gathers rows of index name and column name into each index's columns. */
export function uniquesOf(rows: readonly { index: string; name: string | null }[]): string[][] {
  const indexes = new Map<string, (string | null)[]>();
  for (const { index, name } of rows) indexes.set(index, [...(indexes.get(index) ?? []), name]);
  return [...indexes.values()].filter((names): names is string[] => !names.includes(null));
}

/** JSON with U+FFFD for each half of a surrogate pair, which servers refuse. Only such halves are ever escaped. */
export function wellFormedJson(json: string): string {
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
}

export function doubleQuoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function questionMarks(count: number): string {
  return '?,'.repeat(count).slice(0, -1);
}

/** The test for a selection that names each value. */
export function listingTest(quote: Dialect['quote']): Dialect['isSelected'] {
  return ({ columns, tuples }, bind) => {
    const names = columns.map(({ name }) => quote(name));
    if (names.length === 1) return `${names[0]} IN (${tuples.map(([value]) => bind(value)).join()})`;
    return tuples.map((tuple) => names.map((name, nth) => `${name} = ${bind(tuple[nth])}`).join(' AND ')).join(' OR ');
  };
}

export function isoLiteral(date: Date): string {
  return `'${date.toISOString()}'`;
}

/** The upsert clause that PostgreSQL and SQLite share. */
export function onConflictUpdate({ table, key, overwrite, fill }: Upsert): string {
  const settings = [
    ...overwrite.map((name) => `${name} = excluded.${name}`),
    ...fill.map((name) => `${name} = COALESCE(${table}.${name}, excluded.${name})`),
  ];
  return `ON CONFLICT (${key.join()}) DO ${settings.length > 0 ? `UPDATE SET ${settings.join()}` : 'NOTHING'}`;
}
