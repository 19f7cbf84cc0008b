import { createHash, hash, randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { messageOf } from '../../base/errors.js';
import { StateError } from '../../core/errors.js';
import type { ResponseHeaders, SavedFile } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import { renameWhenFree } from '../../storage/durable-files.js';
import { codeOf, Fault } from './faults.js';

/** At four bytes a character, this leaves room for the rest within the 255 bytes that file systems allow. */
const MAX_STEM = 50;

const EXTENSIONS = new Map(
  Object.entries({
    'application/json': '.json',
    'application/pdf': '.pdf',
    'application/zip': '.zip',
    'image/avif': '.avif',
    'image/gif': '.gif',
    'image/jpeg': '.jpg',
    'image/png': '.png',
    'image/svg+xml': '.svg',
    'image/webp': '.webp',
    'text/csv': '.csv',
    'text/html': '.html',
    'text/plain': '.txt',
  }),
);

/** A half-written file is named after the machine and the process that write it, since workers may share a folder. */
const PART = /^\.[\da-f]{16}(?:-([\da-f]{16})-(\d+))?\.part$/;
const MACHINE = shortHash(hostname());
const DAY = 86_400_000;

/** By folder. */
const sweeps = new Map<string, Promise<unknown>>();

/** Writes a body into a folder. The file appears whole or not at all. A full disk is a `StateError`. */
export async function saveFile(chunks: AsyncIterable<Buffer>, folder: string, name: string): Promise<SavedFile> {
  const directory = resolve(folder);
  const path = join(directory, name);
  const part = join(directory, `.${shortHash(randomUUID())}-${MACHINE}-${process.pid}.part`);
  const sha256 = createHash('sha256');
  let bytes = 0;
  try {
    await mkdir(directory, { recursive: true });
    await removeStrayParts(directory);
    const file = await open(part, 'w');
    try {
      for await (const chunk of chunks) {
        sha256.update(chunk);
        bytes += chunk.length;
        await file.appendFile(chunk);
      }
      await file.datasync();
    } finally {
      await file.close();
    }
    await renameWhenFree(part, path);
  } catch (error) {
    await rm(part, { force: true }).catch(() => {});
    if (['ENOSPC', 'EDQUOT'].includes(codeOf(error))) {
      const problem = `the disk of ${directory} is full (${messageOf(error)}); make room, and resume the crawl`;
      throw new StateError('DISK_FULL', problem, { cause: error });
    }
    throw error instanceof Fault ? error : new Fault('SAVE_FAILED', `it cannot be saved in ${directory}`, error);
  }
  return { path, bytes, sha256: sha256.digest('hex') };
}

/** Removes what killed processes left half-written, once for each folder. */
function removeStrayParts(directory: string): Promise<unknown> {
  const removeIfStray = async (name: string): Promise<void> => {
    const [isPart, machine, pid] = PART.exec(name) ?? [];
    if (!isPart) return;
    const { mtimeMs } = await stat(join(directory, name));
    const isLive = machine === MACHINE ? isWriting(Number(pid), mtimeMs) : machine && mtimeMs > Date.now() - DAY;
    if (!isLive) await rm(join(directory, name));
  };
  if (!sweeps.has(directory)) {
    const sweep = readdir(directory).then((names) => Promise.allSettled(names.map(removeIfStray)));
    sweeps.set(
      directory,
      sweep.catch(() => {}),
    );
  }
  return sweeps.get(directory)!;
}

function isWriting(pid: number, writtenAt: number): boolean {
  // In a container, each run has the same process id.
  if (pid === process.pid) return writtenAt > performance.timeOrigin;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** A readable name, then a hash of the request: two URLs never share a file, and no file of the user's is replaced. */
export function fileNameFor(request: Request, headers: ResponseHeaders): string {
  const { href } = request.address;
  const given = suggestedName(String(headers['content-disposition'] ?? '')) ?? unescape(new URL(href).pathname);
  const name = given.slice(Math.max(given.lastIndexOf('/'), given.lastIndexOf('\\')) + 1);
  const own = /(?:\.tar)?\.[a-z\d]{1,8}$/i.exec(name)?.[0] ?? '';
  const words = name.slice(0, name.length - own.length).match(/[\p{L}\p{M}\p{N}_]+/gu) ?? ['file'];
  const stem = Array.from(words.join('-')).slice(0, MAX_STEM).join('');
  const labelled = EXTENSIONS.get(String(headers['content-type']).split(';')[0].trim().toLowerCase());
  const extension = /^(?:|\.(?:php|as[hp]x?|jsp|cgi|do))$/i.test(own) ? (labelled ?? '') : own.toLowerCase();
  return `${stem}-${shortHash(`${href} ${request.data.body?.base64 ?? ''}`)}${extension}`;
}

function suggestedName(disposition: string): string | undefined {
  const encoded = /filename\*\s*=\s*utf-8'[^']*'([^;\s]+)/i.exec(disposition);
  if (encoded) return unescape(encoded[1]);
  const plain = /filename\s*=\s*(?:"([^"]+)"|([^;"\s]+))/i.exec(disposition);
  return plain ? Buffer.from(plain[1] ?? plain[2], 'latin1').toString() : undefined;
}

function shortHash(text: string): string {
  return hash('sha256', text).slice(0, 16);
}
