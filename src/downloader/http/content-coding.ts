import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { hasSpareCore } from '../../base/cores.js';
import { Fault } from './faults.js';

const MAX_CODINGS = 5;
const USUAL_RATIO = 6;
const HIGH_RATIO = 50;
/** Enough of a compressed body for its header and its first bytes. */
const START = 4096;
/** A page of this size repays the trip to libuv's threads, where it is decoded while this thread does other work. */
const LEAST_FOR_THE_POOL = 65_536;
const GZIP = { magic: Buffer.from([0x1f, 0x8b]), header: 10, trailer: 8 };
const GZIP_FLAGS = { checksum: 2, extra: 4, name: 8, comment: 16 };

/** By the name of zlib's function for a whole body. */
const STREAMS = {
  // zlib's gunzip fails on what browsers allow: no trailer, or text such as a cache's comment after it.
  gunzip: 'createInflateRaw',
  brotliDecompress: 'createBrotliDecompress',
  inflate: 'createInflate',
  inflateRaw: 'createInflateRaw',
} as const;

type Format = keyof typeof STREAMS;

/** The codings to undo, in that order. Like browsers, it passes over names such as `none` and `utf-8`. */
export function codingsOf(header: string | string[] | undefined): string[] | undefined {
  return header === undefined
    ? undefined
    : String(header)
        .toLowerCase()
        .match(/\b(?:gzip|deflate|br|zstd)\b/g)
        ?.reverse();
}

/** Decodes a whole body at once. It throws if the body holds more than `limit` bytes, or needs `decodeStream`'s lenience. */
export function decode(body: Buffer, codings: readonly string[], limit: number): Buffer {
  const options = optionsFor(body, limit);
  return checked(codings).reduce((bytes, coding) => zlib[`${formatOf(coding, bytes)}Sync`](bytes, options), body);
}

/** The same on libuv's threads, if that is quicker. It resolves to undefined where `decode` would throw. */
export function decodeOnPool(
  body: Buffer,
  codings: readonly string[],
  limit: number,
): Promise<Buffer | undefined> | undefined {
  const options = optionsFor(body, limit);
  if (options.chunkSize < LEAST_FOR_THE_POOL || codings.length !== 1 || !hasSpareCore()) return undefined;
  return new Promise<Buffer>((resolve, reject) => {
    const decompress: typeof zlib.gunzip = zlib[formatOf(codings[0], body)];
    decompress(body, options, (error, bytes) => (error ? reject(error) : resolve(bytes)));
  }).catch(() => undefined);
}

function optionsFor(body: Buffer, limit: number): { maxOutputLength: number; chunkSize: number } {
  // One buffer that fits the page saves joining many. A gzip ends in its size.
  const stated = isGzip(body) && body.length > GZIP.header ? body.readUInt32LE(body.length - 4) : Infinity;
  const size = stated < body.length * HIGH_RATIO ? stated + 1 : body.length * USUAL_RATIO;
  return { maxOutputLength: Math.max(limit, 1), chunkSize: Math.max(Math.min(size, limit), 16_384) };
}

/**
 * Decodes a body as it arrives, no faster than it is read. `keepsGzip` is for a file that is meant to be a gzip: servers
 * often label such a file as gzip-encoded without having compressed it a second time.
 */
export async function* decodeStream(
  body: AsyncIterable<Buffer>,
  codings: readonly string[],
  { keepsGzip = false } = {},
): AsyncGenerator<Buffer> {
  try {
    const last = codings.length - 1;
    yield* checked(codings).reduce((source, coding, index) => undo(source, coding, keepsGzip && index === last), body);
  } catch (error) {
    throw new Fault('BAD_ENCODING', 'the body cannot be decompressed; site.setUseGzip(false) asks for it plain', error);
  }
}

async function* undo(source: AsyncIterable<Buffer>, coding: string, keepsGzip: boolean): AsyncGenerator<Buffer> {
  const chunks = source[Symbol.asyncIterator]();
  let unread: Buffer = Buffer.alloc(0);
  const fill = async (length: number): Promise<boolean> => {
    for (let next; unread.length < length && !(next = await chunks.next()).done;) {
      unread = unread.length === 0 ? next.value : Buffer.concat([unread, next.value]);
    }
    return unread.length > 0;
  };
  // One chunk at a time, so that whatever follows the compressed data stays unread.
  const feed = async (decoder: Transform & zlib.Zlib): Promise<void> => {
    while (await fill(1)) {
      const before = decoder.bytesWritten;
      await new Promise((resolve) => decoder.write(unread, resolve));
      unread = unread.subarray(decoder.bytesWritten - before);
      if (unread.length > 0) break;
    }
    decoder.end();
  };
  if (!(await fill(START))) return;
  const format = formatOf(coding, unread);
  if (keepsGzip && format === 'gunzip') {
    const inner = zlib.gunzipSync(unread.subarray(0, START), { finishFlush: zlib.constants.Z_SYNC_FLUSH });
    if (!isGzip(inner)) {
      yield unread;
      return yield* { [Symbol.asyncIterator]: () => chunks };
    }
  }
  do {
    if (format === 'gunzip') unread = afterGzipHeader(unread);
    const decoder = zlib[STREAMS[format]]({ chunkSize: 256 * 1024 });
    const feeding = feed(decoder).catch((error: Error) => decoder.destroy(error));
    let checksum = 0;
    for await (const chunk of decoder as AsyncIterable<Buffer>) {
      checksum = zlib.crc32(chunk, checksum);
      yield chunk;
    }
    await feeding;
    if (format !== 'gunzip') return;
    await fill(START);
    if (unread.length >= 4 && unread.readUInt32LE() !== checksum) throw new Error('its checksum is wrong');
    unread = unread.subarray(GZIP.trailer);
  } while (isGzip(unread));
}

function afterGzipHeader(bytes: Buffer): Buffer {
  if (!isGzip(bytes)) throw new Error('it is labelled gzip, and is not');
  const flags = bytes[3];
  let end = GZIP.header;
  if (flags & GZIP_FLAGS.extra) end += 2 + bytes.readUInt16LE(end);
  for (const text of [GZIP_FLAGS.name, GZIP_FLAGS.comment]) if (flags & text) end = bytes.indexOf(0, end) + 1;
  return bytes.subarray(flags & GZIP_FLAGS.checksum ? end + 2 : end);
}

function isGzip(bytes: Buffer): boolean {
  return GZIP.magic.equals(bytes.subarray(0, GZIP.magic.length));
}

function formatOf(coding: string, start: Buffer): Format {
  if (coding === 'gzip') return 'gunzip';
  if (coding === 'br') return 'brotliDecompress';
  if (coding === 'zstd') throw new Error('zstd was not asked for');
  // Many servers send deflate without the zlib header that the standard calls for.
  return (start[0] & 0x0f) === 8 ? 'inflate' : 'inflateRaw';
}

function checked(codings: readonly string[]): readonly string[] {
  if (codings.length > MAX_CODINGS) throw new Error(`it has more than ${MAX_CODINGS} layers`);
  return codings;
}
