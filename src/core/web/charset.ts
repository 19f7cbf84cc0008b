import { TextDecoder } from '@exodus/bytes/encoding.js';
import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';

/** Browsers obey a meta tag that comes well after the standard's first kilobyte. */
const SEARCHED_BYTES = 32_768;
const CHUNK = 256;
/** Enough for a byte order mark. */
const MARK = 4;

const decoders = new Map<string, InstanceType<typeof TextDecoder>>();

/** The charset of a body, by the HTML standard's order: byte order mark, `forced`, the header, a meta tag, `otherwise`. */
export function charsetOf(
  bytes: Uint8Array,
  contentType: string,
  forced: string | undefined,
  otherwise: string,
): string {
  const sniffer = new Sniffer({
    userEncoding: forced,
    transportLayerEncodingLabel: /;\s*charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType)?.[1],
    defaultEncoding: otherwise,
    // A meta tag that is quoted in JSON means nothing.
    maxBytes: contentType.includes('json') ? MARK : SEARCHED_BYTES,
  });
  // In chunks, since the sniffer reads on after it has its answer.
  const end = Math.min(bytes.length, SEARCHED_BYTES);
  sniffer.write(bytes.subarray(0, MARK));
  for (let from = MARK; sniffer.resultType === ResultType.DEFAULT && from < end; from += CHUNK) {
    sniffer.write(bytes.subarray(from, from + CHUNK));
  }
  return sniffer.encoding;
}

export function decode(bytes: Uint8Array, charset: string): string {
  let decoder = decoders.get(charset);
  if (!decoder) decoders.set(charset, (decoder = new TextDecoder(charset)));
  return decoder.decode(bytes);
}
