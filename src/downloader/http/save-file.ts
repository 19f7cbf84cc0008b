import { createHash, hash, randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import type { ResponseHeaders, SavedFile } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import { Fault } from './faults.js';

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

/** Writes a body under the request's `saveTo` folder. The file appears whole or not at all. */
export async function saveFile(
  chunks: AsyncIterable<Buffer>,
  request: Request,
  headers: ResponseHeaders,
): Promise<SavedFile> {
  const directory = resolve(request.data.saveTo as string);
  const path = join(directory, fileNameFor(request, headers));
  // Named after the request, so that a resumed crawl reuses what a killed one left behind.
  const part = join(directory, `.${shortHash(request.key || randomUUID())}.part`);
  const sha256 = createHash('sha256');
  let bytes = 0;
  try {
    await mkdir(directory, { recursive: true });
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
    await rename(part, path);
  } catch (error) {
    await rm(part, { force: true }).catch(() => {});
    throw error instanceof Fault ? error : new Fault('SAVE_FAILED', `it cannot be saved in ${directory}`, error);
  }
  return { path, bytes, sha256: sha256.digest('hex') };
}

/** A readable name, then a hash of the request: two URLs never share a file, and no file of the user's is replaced. */
function fileNameFor(request: Request, headers: ResponseHeaders): string {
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
