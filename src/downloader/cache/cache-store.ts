import { hash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PageError } from '../../core/errors.js';
import type { Page, PageInit } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import { messageOf } from '../../base/errors.js';
import { codeOf } from '../http/faults.js';

const FORMAT = 1;

/** The first line of an entry, as JSON. The body follows it. */
interface Head extends Pick<PageInit, 'status' | 'headers' | 'file' | 'privateAddress'> {
  format: number;
  url: string;
  bytes: number;
  /** Whether the body was decoded already, as a browser's is. It is then stored as UTF-8. */
  isText: boolean;
}

/** One file an answer, readable by its owner alone, since answers hold cookies and pages behind a login. */
export class CacheStore {
  constructor(private readonly directory: string) {}

  /** `variant` tells apart the answers that one request can have. */
  pathOf(request: Request, variant: unknown): string {
    const { body, saveTo } = request.data;
    const name = hash(
      'sha256',
      JSON.stringify([request.getMethod(), request.address.href, body?.base64, saveTo, variant]),
    );
    return join(this.directory, name.slice(0, 2), name.slice(2, 32));
  }

  /** Undefined if there is no entry, if it is damaged, or if the file that it saved is gone. */
  async read(path: string, url: string): Promise<PageInit | undefined> {
    const entry = await readFile(path).catch((error: unknown) => {
      if (codeOf(error) !== 'ENOENT') throw this.#failure(url, 'cannot be read', error);
    });
    const end = entry?.indexOf('\n') ?? -1;
    const head = entry && end > 0 ? parsed(entry.toString('utf8', 0, end)) : undefined;
    if (!entry || !head) return undefined;
    if (head.format > FORMAT) throw this.#failure(url, 'was written by a newer Silkline', `format ${head.format}`);
    const { status, headers, file, privateAddress, bytes, isText } = head;
    const body = entry.subarray(end + 1);
    if (body.length !== bytes || (file && (await stat(file.path).catch(() => {}))?.size !== file.bytes))
      return undefined;
    return { status, headers, file, privateAddress, body: isText ? body.toString() : body };
  }

  async write(path: string, page: Page): Promise<void> {
    const { status, headers, file, privateAddress, body } = page.init;
    const url = page.getRequest().address.href;
    const content = page.getBytes();
    const head: Head = {
      format: FORMAT,
      url,
      status,
      headers,
      file,
      privateAddress,
      bytes: content.length,
      isText: typeof body === 'string',
    };
    const part = `${path}.${randomUUID()}.part`;
    try {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(part, Buffer.concat([Buffer.from(`${JSON.stringify(head)}\n`), content]), { mode: 0o600 });
      await rename(part, path);
    } catch (error) {
      await rm(part, { force: true }).catch(() => {});
      throw this.#failure(url, 'cannot be written', error);
    }
  }

  #failure(url: string, problem: string, cause: unknown): PageError {
    return new PageError('CACHE_FAILED', url, `the cache in ${this.directory} ${problem} (${messageOf(cause)})`, {
      cause,
    });
  }
}

function parsed(line: string): Head | undefined {
  try {
    return JSON.parse(line) as Head;
  } catch {
    return undefined;
  }
}
