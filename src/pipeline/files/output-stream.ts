import { constants, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { printable } from '../../core/logger.js';
import { writingTo } from './output-path.js';

const STDOUT = resolve('/dev/stdout');
const STDERR = resolve('/dev/stderr');

/** Whether `path` is a pipe, a device or a descriptor: something that can be written to but never cut back. */
export function isStream(path: string): boolean {
  if (path === STDOUT || path === STDERR || /^\/(?:dev|proc\/self)\/fd\//.test(path)) return true;
  try {
    const stats = statSync(path);
    return stats.isFIFO() || stats.isCharacterDevice();
  } catch {
    // Opening it as a file says what is wrong.
    return false;
  }
}

/** An output that keeps no checkpoint, so a resumed crawl may repeat rows on it. */
export class OutputStream {
  readonly #ignore = (): void => {};

  private constructor(
    private readonly path: string,
    private readonly stream: Writable & { isTTY?: boolean },
  ) {
    // An error also reaches the callback of the write that met it.
    stream.on('error', this.#ignore);
  }

  static async open(path: string): Promise<OutputStream> {
    if (path === STDOUT || path === STDERR) return new this(path, path === STDOUT ? process.stdout : process.stderr);
    return writingTo(path, async () => {
      // A named pipe with no reader would block the plain open for ever.
      const probe = await open(path, constants.O_WRONLY | constants.O_NONBLOCK).catch(
        (error: NodeJS.ErrnoException) => {
          throw error.code === 'ENXIO' ? new Error('nothing is reading from it; start the reader first') : error;
        },
      );
      const handle = await open(path, 'a').finally(() => probe.close());
      return new this(path, handle.createWriteStream());
    });
  }

  /** Resolves once the reader has taken the text, so a slow reader slows the crawl. */
  async append(text: string): Promise<void> {
    if (text === '') return;
    const safe = this.stream.isTTY ? text.split(/\r?\n/).map(printable).join('\n') : text;
    const write = (done: () => void, fail: (error: Error) => void): unknown =>
      this.stream.write(safe, (error) => (error ? fail(error) : done()));
    await writingTo(this.path, () => new Promise<void>(write));
  }

  async close(): Promise<void> {
    if (this.path !== STDOUT && this.path !== STDERR) await finished(this.stream.end()).catch(this.#ignore);
    else if (this.stream.writable) this.stream.off('error', this.#ignore);
  }
}
