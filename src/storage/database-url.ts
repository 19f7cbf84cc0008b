import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { UsageError } from '../core/errors.js';
import { takeTls, type Tls } from './url-parameters.js';

export type DialectName = 'sqlite' | 'postgres' | 'mysql';

export interface DatabaseUrl {
  dialect: DialectName;
  /** What the driver opens. It may hold a password. */
  target: string;
  /** What messages call the database. */
  label: string;
  /** False for plain text; absent if the URL does not say. */
  tls?: Tls | false;
}

const DIALECTS = new Map<string | undefined, DialectName>([
  ['sqlite', 'sqlite'],
  ['postgres', 'postgres'],
  ['postgresql', 'postgres'],
  ['mysql', 'mysql'],
  ['mariadb', 'mysql'],
]);

/** No error quotes the URL, since the password in a malformed one could be anywhere. */
export function parseDatabaseUrl(text: string): DatabaseUrl {
  if (typeof text !== 'string' || text.trim() === '') throw new UsageError('the database URL is missing or empty');
  const [, scheme, rest] = /^(\w+):(.*)$/s.exec(text.trim()) ?? [];
  const dialect = DIALECTS.get(scheme?.toLowerCase());
  if (!dialect) throw new UsageError('a database URL must start with sqlite:, postgres:// or mysql://');
  if (dialect === 'sqlite') return sqliteUrl(rest);
  const url = URL.parse(text);
  if (!url || !rest.startsWith('//') || url.hash || (url.pathname || url.search).includes('@')) {
    throw new UsageError(
      `the database URL must be like ${scheme}://user:password@host:port/name; percent-encode any / ? # or % in the password`,
    );
  }
  const tls = takeTls(url, dialect);
  return {
    dialect,
    tls,
    target: url.href,
    label: `${scheme}://${url.username && `${url.username}@`}${url.host}${url.pathname}`,
  };
}

function sqliteUrl(rest: string): DatabaseUrl {
  if (/\?\w+=/.test(rest)) throw new UsageError('a SQLite database URL takes no parameters, only a file');
  const name = rest.startsWith('///') ? fileURLToPath(`file:${rest}`) : rest.replace(/^\/\//, '');
  if (name === '') throw new UsageError('the database URL names no file; write it like sqlite:items.db');
  const target = name === ':memory:' ? name : resolve(name);
  return { dialect: 'sqlite', target, label: target };
}
