import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import type * as Zlib from 'node:zlib';
import { onFirstUse } from '../../base/on-first-use.js';
import { codeOf, Fault } from './faults.js';

const MAX_CODINGS = 5;
const USUAL_RATIO = 6;
/** A smaller body takes longer to hand to the thread pool than to decode. */
const WORTH_A_THREAD = 16_384;
const GZIP = { firstByte: 0x1f, hasName: 8, header: 10, trailer: 8 };

const zlib = onFirstUse<typeof Zlib>('node:zlib');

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
  // One buffer that fits most pages saves joining many.
  const options = { maxOutputLength: limit, chunkSize: Math.max(body.length * USUAL_RATIO, 16_384) };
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

/** Decodes a body as it arrives, no faster than it is read. */
export async function* decodeStream(body: AsyncIterable<Buffer>, codings: readonly string[]): AsyncGenerator<Buffer> {
  try {
    yield* checked(codings).reduce(undo, body);
  } catch (error) {
    throw undecodable(error);
  }
}

async function* undo(source: AsyncIterable<Buffer>, coding: string): AsyncGenerator<Buffer> {
  const chunks = source[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done) return;
  const decoder = zlib()[STREAMS[formatOf(coding, first.value)]]({ chunkSize: 64 * 1024 });
  decoder.write(first.value);
  yield* pipeline({ [Symbol.asyncIterator]: () => chunks }, decoder, () => {});
}

function formatOf(coding: string, start: Buffer): Format {
  if (coding === 'gzip') return 'gunzip';
  if (coding === 'br') return 'brotliDecompress';
  if (coding === 'zstd') throw new Error('zstd was not asked for');
  // Many servers send deflate without the zlib header that the standard calls for.
  return (start[0] & 0x0f) === 8 ? 'inflate' : 'inflateRaw';
}

function inflate(format: Format, bytes: Buffer, options: Zlib.ZlibOptions): Buffer | Promise<Buffer> {
  return bytes.length < WORTH_A_THREAD
    ? zlib()[`${format}Sync`](bytes, options)
    : promisify<Buffer, Zlib.ZlibOptions, Buffer>(zlib()[format])(bytes, options);
}

/** Some sites append text, such as a cache's comment, to a finished gzip. Browsers ignore it; zlib does not. */
async function gunzip(bytes: Buffer, options: Zlib.ZlibOptions): Promise<Buffer> {
  try {
    return await inflate('gunzip', bytes, options);
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE' || bytes[0] !== GZIP.firstByte) throw error;
    const start = bytes[3] & GZIP.hasName ? bytes.indexOf(0, GZIP.header) + 1 : GZIP.header;
    const raw = await inflate('inflateRaw', bytes.subarray(start), { ...options, info: true });
    const end = start + (raw as unknown as { engine: Zlib.Zlib }).engine.bytesWritten + GZIP.trailer;
    if (bytes[end] === GZIP.firstByte) throw error;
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
