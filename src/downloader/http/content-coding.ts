import { pipeline, type Transform } from 'node:stream';
import type * as Zlib from 'node:zlib';
import { onFirstUse } from '../../selector/on-first-use.js';
import { codeOf, Fault } from './faults.js';

const MAX_CODINGS = 5;
const USUAL_RATIO = 6;
const GZIP = { firstByte: 0x1f, hasName: 8, header: 10, trailer: 8 };

const zlib = onFirstUse<typeof Zlib>('node:zlib');

interface Decoder {
  whole(bytes: Buffer, options: Zlib.ZlibOptions): Buffer;
  stream(options: Zlib.ZlibOptions): Transform;
}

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
export function decode(body: Buffer, codings: readonly string[], limit: number): Buffer | undefined {
  // One buffer that fits most pages saves joining many.
  const options = { maxOutputLength: limit, chunkSize: Math.max(body.length * USUAL_RATIO, 16_384) };
  try {
    return checked(codings).reduce(
      (bytes, coding) => (bytes.length > 0 ? decoderFor(coding, bytes).whole(bytes, options) : bytes),
      body,
    );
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
  const decoder = decoderFor(coding, first.value).stream({ chunkSize: 64 * 1024 });
  decoder.write(first.value);
  yield* pipeline({ [Symbol.asyncIterator]: () => chunks }, decoder, () => {});
}

function decoderFor(coding: string, start: Buffer): Decoder {
  const z = zlib();
  if (coding === 'gzip') return { whole: gunzip, stream: z.createGunzip };
  if (coding === 'br') return { whole: z.brotliDecompressSync, stream: z.createBrotliDecompress };
  if (coding === 'zstd') throw new Error('zstd was not asked for');
  // Many servers send deflate without the zlib header that the standard calls for.
  return (start[0] & 0x0f) === 8
    ? { whole: z.inflateSync, stream: z.createInflate }
    : { whole: z.inflateRawSync, stream: z.createInflateRaw };
}

/** Some sites append text, such as a cache's comment, to a finished gzip. Browsers ignore it; zlib does not. */
function gunzip(bytes: Buffer, options: Zlib.ZlibOptions): Buffer {
  const { gunzipSync, inflateRawSync } = zlib();
  try {
    return gunzipSync(bytes, options);
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE' || bytes[0] !== GZIP.firstByte) throw error;
    const start = bytes[3] & GZIP.hasName ? bytes.indexOf(0, GZIP.header) + 1 : GZIP.header;
    const { engine } = inflateRawSync(bytes.subarray(start), { ...options, info: true }) as unknown as {
      engine: Zlib.Zlib;
    };
    const end = start + engine.bytesWritten + GZIP.trailer;
    if (bytes[end] === GZIP.firstByte) throw error;
    return gunzipSync(bytes.subarray(0, end), options);
  }
}

function checked(codings: readonly string[]): readonly string[] {
  if (codings.length > MAX_CODINGS) throw new Error(`it has more than ${MAX_CODINGS} layers`);
  return codings;
}

function undecodable(error: unknown): Fault {
  return new Fault('BAD_ENCODING', 'the body cannot be decompressed; site.setUseGzip(false) asks for it plain', error);
}
