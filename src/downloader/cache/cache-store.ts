import { createCipheriv, createDecipheriv, hash, randomBytes, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../base/errors.js';
import { PageError, StateError } from '../../core/errors.js';
import type { PageInit, ResponseHeaders } from '../../core/page.js';
import type { CapturedResponse, Rendering } from '../../core/rendering.js';
import { renameWhenFree } from '../../storage/durable-files.js';
import type { Session } from './sessions.js';

const FORMAT = 2;
const LEAST_CHUNK = 16_384;
const ENTRY_NAME = /^[\da-f]{30}$/;
const PART_NAME = /^[\da-f]{30}\b.*\.part$/;

/** One stored response. */
export interface Entry {
  response: Pick<PageInit, 'status' | 'headers' | 'body' | 'file' | 'privateAddress' | 'rendering'>;
  /** When the request that fetched or last confirmed it was made. Format 1 lacks this and what follows. */
  confirmedAt?: number;
  /** A hash of the request headers that the response's `Vary` names. */
  varies?: string;
  /** A hash of the run that stored it. */
  run?: string;
  sessions?: Session[];
}

/** The first line of an entry's file, as JSON. The body follows it: gzipped, or as it is in format 1. */
interface Head extends Omit<Entry['response'], 'body' | 'rendering'>, Omit<Entry, 'response'> {
  format: number;
  /** For a person who looks into the folder. It has no query, which may hold a token. */
  url: string;
  bytes: number;
  /** Whether the body was decoded already, as a browser's is. It is then stored as UTF-8. */
  isText: boolean;
  /** The Set-Cookie header, encrypted with the entry's key. Only the key's hash is on the disk. */
  cookies?: string;
  /** A `StoredRendering`, encrypted likewise, since a page's calls may carry tokens. */
  rendering?: string;
}

/** The bodies of the responses follow the page's own, in order. */
interface StoredRendering extends Omit<Rendering, 'responses'> {
  responses: (Omit<CapturedResponse, 'body'> & { bytes: number })[];
}

/** A file for each key, readable by its owner alone. A file's modification time says when it was last used. */
export class CacheStore {
  constructor(private readonly directory: string) {}

  /** Undefined if there is no entry, if it is damaged, or if the file that it saved is gone. */
  async read(key: string, url: string): Promise<Entry | undefined> {
    const failure = (problem: string, cause?: unknown): PageError =>
      new PageError('CACHE_FAILED', url, `the cache in ${this.directory} ${problem}`, { cause });
    const content = await readFile(this.#pathOf(key)).catch((error: unknown) => {
      if (!isMissing(error)) throw failure(`cannot be read (${messageOf(error)})`, error);
    });
    if (!content) return undefined;
    const entry = await decode(content, key).catch(() => undefined);
    if (typeof entry === 'number') throw failure(`was written by a newer Silkline (format ${entry})`);
    const file = entry?.response.file;
    return file && (await stat(file.path).catch(() => {}))?.size !== file.bytes ? undefined : entry;
  }

  /** A failure stops the crawl, since every later page would meet it too. */
  async write(key: string, url: string, entry: Entry): Promise<void> {
    const path = this.#pathOf(key);
    const part = `${path}.${randomUUID()}.part`;
    const content = await encode(entry, key, url);
    const write = async (): Promise<void> => {
      await writeFile(part, content, { mode: 0o600 }).catch(async () => {
        await mkdir(dirname(path), { recursive: true, mode: 0o700 });
        await writeFile(part, content, { mode: 0o600 });
      });
      await renameWhenFree(part, path);
    };
    try {
      // Another process that starts on this folder takes the part for a stray one.
      await write().catch((error: unknown) => (isMissing(error) ? write() : Promise.reject(error)));
    } catch (cause) {
      await rm(part, { force: true }).catch(() => {});
      const problem = `the cache in ${this.directory} cannot be written (${messageOf(cause)})`;
      throw new StateError('CACHE_FAILED', `${problem}; make room there, or use another folder`, { cause });
    }
  }

  /** A folder that is read-only can still be replayed, so a failure is passed over. */
  async markUsed(key: string, time: number): Promise<void> {
    await utimes(this.#pathOf(key), new Date(time), new Date(time)).catch(() => {});
  }

  async remove(key: string): Promise<void> {
    await rm(this.#pathOf(key), { force: true });
  }

  /** Removes what a killed process was writing. */
  async removeParts(): Promise<void> {
    for await (const paths of this.#files(PART_NAME)) for (const path of paths) await rm(path).catch(() => {});
  }

  /** Counts the entries that were last used before `time`, and the rest. With `remove`, the former are deleted. */
  async unusedSince(time: number, remove: boolean): Promise<{ unused: number; used: number }> {
    const counts = { unused: 0, used: 0 };
    const judge = async (path: string): Promise<void> => {
      const isUnused = Math.round((await stat(path).catch(() => {}))?.mtimeMs ?? time) < time;
      counts[isUnused ? 'unused' : 'used']++;
      if (isUnused && remove) await rm(path, { force: true });
    };
    for await (const paths of this.#files(ENTRY_NAME)) await Promise.all(paths.map(judge));
    return counts;
  }

  /** The files with such a name, a subfolder at a time. Whatever else is in the folder is not the cache's. */
  async *#files(name: RegExp): AsyncGenerator<string[]> {
    const list = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);
    for (const prefix of (await list(this.directory)).filter((folder) => /^[\da-f]{2}$/.test(folder))) {
      const folder = join(this.directory, prefix);
      yield (await list(folder)).filter((file) => name.test(file)).map((file) => join(folder, file));
    }
  }

  #pathOf(key: string): string {
    const name = hash('sha256', key);
    return join(this.directory, name.slice(0, 2), name.slice(2, 32));
  }
}

function isMissing(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
}

async function encode({ response, ...about }: Entry, key: string, url: string): Promise<Buffer> {
  const { status, file, privateAddress, rendering, body = '' } = response;
  const captured = rendering?.responses ?? [];
  const responses = captured.map(({ body, ...rest }) => ({ ...rest, bytes: body.length }));
  const { 'set-cookie': cookies, ...headers } = response.headers ?? {};
  const head: Head = {
    format: FORMAT,
    url: url.split('?', 1)[0],
    status,
    headers,
    cookies: cookies && encrypt(cookies, key),
    rendering: rendering && encrypt({ ...rendering, responses } satisfies StoredRendering, key),
    file,
    privateAddress,
    ...about,
    bytes: Buffer.byteLength(body),
    isText: typeof body === 'string',
  };
  const { gzip } = await import('node:zlib');
  const bodies = rendering ? Buffer.concat([Buffer.from(body), ...captured.map((each) => each.body)]) : body;
  // The quickest level, into one chunk: each further chunk is another trip to the thread pool.
  const options = { level: 1, chunkSize: Math.max(bodies.length >> 1, LEAST_CHUNK) };
  return Buffer.concat([Buffer.from(`${JSON.stringify(head)}\n`), await promisify(gzip)(bodies, options)]);
}

/** The entry in a file, or the number of its format if that is too new. Rejects if the file is damaged. */
async function decode(content: Buffer, key: string): Promise<Entry | number> {
  const end = content.indexOf('\n');
  const head = JSON.parse(content.toString('utf8', 0, end)) as Head;
  const { format, status, cookies, file, privateAddress, confirmedAt, varies, run, sessions, bytes } = head;
  if (format > FORMAT) return format;
  const { gunzip } = await import('node:zlib');
  const rest = content.subarray(end + 1);
  const stored = head.rendering === undefined ? undefined : decrypt<StoredRendering>(head.rendering, key);
  const total = (stored?.responses ?? []).reduce((sum, each) => sum + each.bytes, bytes);
  const options = { maxOutputLength: total + 1, chunkSize: Math.max(total + 1, LEAST_CHUNK) };
  const bodies = format === 1 ? rest : await promisify(gunzip)(rest, options);
  if (bodies.length !== total) throw new Error('the body is cut short');
  let offset = 0;
  const take = (length: number): Buffer => bodies.subarray(offset, (offset += length));
  const body = take(bytes);
  const rendering = stored && {
    ...stored,
    responses: stored.responses.map(({ bytes, ...each }) => ({ ...each, body: take(bytes) })),
  };
  const headers = cookies
    ? { ...head.headers, 'set-cookie': decrypt<ResponseHeaders[string]>(cookies, key) }
    : head.headers;
  const response = { status, headers, file, privateAddress, rendering, body: head.isText ? body.toString() : body };
  return { response, confirmedAt, varies, run, sessions };
}

function encrypt(value: unknown, key: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', secretOf(key), nonce);
  const text = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), text]).toString('base64');
}

function decrypt<Value>(encrypted: string, key: string): Value {
  const bytes = Buffer.from(encrypted, 'base64');
  const cipher = createDecipheriv('aes-256-gcm', secretOf(key), bytes.subarray(0, 12));
  cipher.setAuthTag(bytes.subarray(12, 28));
  return JSON.parse(Buffer.concat([cipher.update(bytes.subarray(28)), cipher.final()]).toString()) as Value;
}

function secretOf(key: string): Buffer {
  return hash('sha256', `cookies ${key}`, 'buffer');
}
