import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import type { ConnectionOptions } from 'node:tls';
import type { RedisOptions } from 'ioredis';
import { badValue, checkOptionNames } from '../core/checks.js';
import { UsageError } from '../core/errors.js';
import { messageOf } from '../base/errors.js';

/** Where a Redis is, as plain data for ioredis. */
export interface RedisTarget {
  /** The URL without its user, password and query: the only form that a message may show. */
  shown: string;
  options: Omit<RedisOptions, 'replyMapping'>;
  /** A Cluster's first nodes. */
  nodes?: { host: string; port: number }[];
}

// `URL` takes neither a list of hosts nor a password that was typed without escapes.
const FORM = /^redis(s?)(?:\+(sentinel|cluster))?:\/\/(?:(.*)@)?([^/?@]+)([^?@]*)(?:\?([^@]*))?$/is;
const NODE = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;
const QUERY = /\?(?:ca|cert|key|servername|sentinel\w+|db)=/;
const TLS_FILES = ['ca', 'cert', 'key'] as const;

/** Reads a URL of any of the forms in docs/redis.md. No error quotes it, since it may hold a password. */
export function parseRedisUrl(url: string): RedisTarget {
  const match = typeof url === 'string' ? FORM.exec(url.trim()) : null;
  if (!match)
    throw badUrl('must look like redis://host:6379, with rediss for TLS, and +sentinel or +cluster for those');
  const [, secure, suffix = '', login = '', hosts, path, search = ''] = match;
  if (QUERY.test(login)) throw badUrl('must have an @ in its query written as %40');
  const kind = suffix.toLowerCase();
  const query = Object.fromEntries(
    search
      .split('&')
      .filter(Boolean)
      .map((pair) => splitAt('=', pair)),
  );
  checkOptionNames('the Redis URL', query, [
    ...(secure ? [...TLS_FILES, 'servername'] : []),
    ...(kind === 'sentinel' ? ['sentinelUsername', 'sentinelPassword'] : []),
    'db',
  ]);
  const nodes = hosts.split(',').map((node) => nodeOf(node, kind === 'sentinel' ? 26379 : 6379));
  const segments = path
    .split('/')
    .filter(Boolean)
    .map((segment) => unescape(segment));
  const name = kind === 'sentinel' ? segments.shift() : undefined;
  const db = segments.join('/') || query.db || '0';
  if (kind === 'sentinel' && !name)
    throw badUrl("must name the sentinels' master: redis+sentinel://host:26379/mymaster");
  if (!/^\d+$/.test(db)) throw badUrl('must have nothing but a database number after its hosts');
  if (kind === 'cluster' && db !== '0') throw badUrl('must have no database number for a Cluster');
  if (!kind && nodes.length > 1) throw badUrl('must start with redis+sentinel or redis+cluster to list several hosts');

  const [username, password] = login.includes(':') ? splitAt(':', login) : ['', unescape(login)];
  // Hosted servers route by the name in the handshake, which Node sends only if it is told to.
  const servername = query.servername || (kind || isIP(nodes[0].host) ? undefined : nodes[0].host);
  const tls = secure ? tlsOf(query, servername) : undefined;
  const options = { username, password, db: Number(db), tls };
  const shown = `redis${secure}${kind && `+${kind}`}://${hosts}${path}`;
  if (kind === 'cluster') return { shown, options, nodes };
  if (!kind) return { shown, options: { ...options, ...nodes[0] } };
  const { sentinelUsername, sentinelPassword } = query;
  const sentinel = { name, sentinels: nodes, sentinelUsername, sentinelPassword, failoverDetector: true };
  return { shown, options: { ...options, ...sentinel, sentinelTLS: tls, enableTLSForSentinelMode: tls !== undefined } };
}

/** A crawl's name becomes part of a hash tag, which a brace would end early. */
export function checkRedisName(name: string): string {
  if (name === '') throw new UsageError('a crawl in Redis needs a name: give --name, the name option, or setUUID');
  if (typeof name === 'string' && !/[{}]/.test(name)) return name;
  throw badValue('the name of a crawl in Redis', 'text without braces', name);
}

function badUrl(problem: string): UsageError {
  return new UsageError(`the Redis URL ${problem}`);
}

function splitAt(separator: string, text: string): [string, string] {
  const [first, ...rest] = text.split(separator);
  return [unescape(first), unescape(rest.join(separator))];
}

function nodeOf(text: string, defaultPort: number): { host: string; port: number } {
  const [, address, name, port = defaultPort] = NODE.exec(text) ?? [];
  if (!(address ?? name) || Number(port) > 65_535) throw badUrl('must give each server as host or host:port');
  return { host: address ?? name, port: Number(port) };
}

function tlsOf(query: Record<string, string>, servername: string | undefined): ConnectionOptions {
  const tls: ConnectionOptions = { servername };
  for (const name of TLS_FILES) {
    try {
      if (query[name]) tls[name] = readFileSync(query[name], 'utf8');
    } catch (cause) {
      throw new UsageError(`cannot read the ${name} file of the Redis URL: ${messageOf(cause)}`, { cause });
    }
  }
  return tls;
}
