import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { codeOf, Fault } from './faults.js';

const MAX_CODINGS = 5;
const USUAL_RATIO = 6;
const HIGH_RATIO = 50;
/** A smaller body takes longer to hand to the thread pool than to decode. */
const WORTH_A_THREAD = 16_384;
/** Enough of a compressed body to decode its first bytes. */
const START = 1024;
const GZIP = { magic: Buffer.from([0x1f, 0x8b]), hasName: 8, header: 10, trailer: 8 };

/** By the name of zlib's function for a whole body. */
const STREAMS = {
  gunzip: 'createGunzip',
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

/** Decodes a whole body at once. Undefined if it holds more than `limit` bytes. */
export async function decode(body: Buffer, codings: readonly string[], limit: number): Promise<Buffer | undefined> {
  // One buffer that fits the page saves joining many, and a trip to the thread pool for each. A gzip ends in its size.
  const stated = isGzip(body) && body.length > GZIP.header ? body.readUInt32LE(body.length - 4) : Infinity;
  const size = stated < body.length * HIGH_RATIO ? stated + 1 : body.length * USUAL_RATIO;
  const options = { maxOutputLength: Math.max(limit, 1), chunkSize: Math.max(Math.min(size, limit), 16_384) };
  try {
    let bytes = body;
    for (const coding of checked(codings)) {
      if (bytes.length === 0) break;
      bytes = await (coding === 'gzip' ? gunzip(bytes, options) : inflate(formatOf(coding, bytes), bytes, options));
    }
    return bytes;
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw undecodable(error);
  }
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
    throw undecodable(error);
  }
}

async function* undo(source: AsyncIterable<Buffer>, coding: string, keepsGzip: boolean): AsyncGenerator<Buffer> {
  const chunks = source[Symbol.asyncIterator]();
  const rest = { [Symbol.asyncIterator]: () => chunks };
  let start = Buffer.alloc(0);
  for (let next; start.length < START && !(next = await chunks.next()).done;)
    start = Buffer.concat([start, next.value]);
  if (start.length === 0) return;
  if (keepsGzip && coding === 'gzip') {
    const inner = zlib.gunzipSync(start.subarray(0, START), { finishFlush: zlib.constants.Z_SYNC_FLUSH });
    if (!isGzip(inner)) {
      yield start;
      return yield* rest;
    }
  }
  const decoder = zlib[STREAMS[formatOf(coding, start)]]({ chunkSize: 64 * 1024 });
  decoder.write(start);
  yield* pipeline(rest, decoder, () => {});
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

function inflate(format: Format, bytes: Buffer, options: zlib.ZlibOptions): Buffer | Promise<Buffer> {
  return bytes.length < WORTH_A_THREAD
    ? zlib[`${format}Sync`](bytes, options)
    : promisify<Buffer, zlib.ZlibOptions, Buffer>(zlib[format])(bytes, options);
}

/** Some sites leave out the gzip trailer, or append text such as a cache's comment. Browsers allow both; zlib does not. */
async function gunzip(bytes: Buffer, options: zlib.ZlibOptions): Promise<Buffer> {
  try {
    return await inflate('gunzip', bytes, options);
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE' || !isGzip(bytes)) throw error;
    const start = bytes[3] & GZIP.hasName ? bytes.indexOf(0, GZIP.header) + 1 : GZIP.header;
    const raw = await inflate('inflateRaw', bytes.subarray(start), { ...options, info: true });
    const { buffer, engine } = raw as unknown as { buffer: Buffer; engine: zlib.Zlib };
    const end = start + engine.bytesWritten + GZIP.trailer;
    if (end > bytes.length) return buffer;
    if (bytes[end] === GZIP.magic[0]) throw error;
    return inflate('gunzip', bytes.subarray(0, end), options);
  }
}

function checked(codings: readonly string[]): readonly string[] {
  if (codings.length > MAX_CODINGS) throw new Error(`it has more than ${MAX_CODINGS} layers`);
  return codings;
}

function undecodable(error: unknown): Fault {
  return new Fault('BAD_ENCODING', 'the body cannot be decompressed; site.setUseGzip(false) asks for it plain', error);
}
